/* Template: radial kernels on wide rows, by |x|^2 + |y|^2 - 2 x.y, which takes half the operations
 * that differences do. It would lose close pairs, so those are computed again from differences. */

/* The inner products of BLOCK_ROWS points with `width` vectors of points. */
INLINE void F(product_patch)(const formula *k, const REAL *const *a, const REAL *b, size_t width,
                             REAL *out) {
  VEC sums[4 * BLOCK_ROWS];
  UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
    sums[s] = (VEC){0};
  }
  for (size_t d = 0; d < k->dims; d++) {
    UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
      sums[s] += F(packed)(k, b, s % width, d) * a[s / width][d];
    }
  }
  UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
    F(store)(out + s / width * SPAN + s % width * LANES, sums[s]);
  }
}

/* Turns the inner products of one point with a tile into kernel values. */
static TARGET void F(finish_tile)(const formula *k, const REAL *point, REAL own, const REAL *tile,
                                  const REAL *norms, REAL *row) {
  BITS close[TILE / LANES];
  BITS any = {0};
  for (size_t j = 0; j < TILE; j += LANES) {
    const VEC both = F(load)(norms + j) + own;
    const VEC squared = F(abs)(both - 2 * F(load)(row + j));
    close[j / LANES] = ~(BITS)(squared > both * (REAL)0x1p-8);
    any |= close[j / LANES];
    F(store)(row + j, k->family == KERNEL_ENERGY ? -F(sqrt)(squared) : squared);
  }
  if (k->family != KERNEL_ENERGY) {
    F(radial_profile)(k, row, TILE);
  }
  if (F(lane_sum)(F(where)(any, F(all)(1))) == 0) {
    return;
  }
  REAL exact[SPAN];
  F(radial_block)(k, &point, 1, 1, tile, TILE, exact);
  for (size_t j = 0; j < TILE; j += LANES) {
    const BITS kept = ~close[j / LANES] & (BITS)F(load)(row + j);
    F(store)(row + j, (VEC)(kept | (close[j / LANES] & (BITS)F(load)(exact + j))));
  }
}

static TARGET void F(wide_block)(const formula *k, const REAL *const *a, const REAL *own,
                                 const REAL *tiles, const REAL *norms, size_t columns, REAL *out) {
  const size_t width = VECTOR_BYTES == 64 && IS_F64 ? 4 : 2;
  const REAL *const points[BLOCK_ROWS] = {a[0], a[1], a[2], a[3]};
  for (size_t from = 0; from < columns; from += TILE) {
    const REAL *const tile = tiles + from * k->dims;
    for (size_t j = 0; j < TILE; j += width * LANES) {
      F(product_patch)(k, points, tile + j, width, out + from + j);
    }
    for (size_t i = 0; i < BLOCK_ROWS; i++) {
      F(finish_tile)(k, a[i], own[i], tile, norms + from, out + i * SPAN + from);
    }
  }
}

/* The squared length of each point of a tile. */
static TARGET void F(tile_norms)(const REAL *tile, size_t dims, REAL *out) {
  VEC sums[TILE / LANES] = {{0}};
  for (size_t d = 0; d < dims; d++) {
    UNROLL for (size_t v = 0; v < TILE / LANES; v++) {
      const VEC x = F(load)(tile + d * TILE + v * LANES);
      sums[v] += x * x;
    }
  }
  memcpy(out, sums, sizeof sums);
}
