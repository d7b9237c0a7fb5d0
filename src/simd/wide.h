/* Template: radial kernels on wide rows, by |x|^2 + |y|^2 - 2 x.y, which takes half the operations
 * that differences do. It would lose close pairs, so those are computed again from differences. */

/* For BLOCK_ROWS points and `width` vectors of points. Returns whether any pair is close. */
INLINE bool F(product_patch)(const formula *k, const REAL *const *a, const REAL *own, const REAL *b,
                             const REAL *norms, size_t width, VEC *squares, BITS *close) {
  VEC sums[4 * BLOCK_ROWS];
  UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
    sums[s] = (VEC){0};
  }
  for (size_t d = 0; d < k->dims; d++) {
    UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
      sums[s] += F(packed)(k, b, s % width, d) * a[s / width][d];
    }
  }
  BITS any = {0};
  UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
    const VEC both = F(load)(norms + s % width * LANES) + own[s / width];
    squares[s] = both - 2 * sums[s];
    close[s] = ~(BITS)(squares[s] > both * (REAL)0x1p-8);
    any |= close[s];
  }
  return F(lane_sum)(F(where)(any, F(all)(1))) > 0;
}

INLINE void F(wide_patch)(const formula *k, const REAL *const *a, const REAL *own, const REAL *b,
                          const REAL *norms, size_t width, REAL *out) {
  VEC squares[4 * BLOCK_ROWS];
  BITS close[4 * BLOCK_ROWS];
  const bool again = F(product_patch)(k, a, own, b, norms, width, squares, close);
  if (again) {
    F(distance_patch)(k, a, 1, BLOCK_ROWS, b, width, out);
  }
  UNROLL for (size_t s = 0; s < BLOCK_ROWS * width; s++) {
    REAL *const to = out + s / width * SPAN + s % width * LANES;
    VEC value = k->family == KERNEL_ENERGY ? -F(sqrt)(F(abs)(squares[s])) : squares[s];
    if (again) {
      value = (VEC)((BITS)F(where)(close[s], F(load)(to)) | (BITS)F(where)(~close[s], value));
    }
    F(store)(to, value);
  }
}

static TARGET void F(wide_block)(const formula *shared, const REAL *const *a, const REAL *own,
                                 const REAL *tiles, const REAL *norms, size_t columns, REAL *out) {
  const formula k = *shared; /* a copy that stores to `out` cannot alias */
  const size_t width = VECTOR_BYTES < 64 ? 2 : 4;
  const REAL *const points[BLOCK_ROWS] = {a[0], a[1], a[2], a[3]};
  size_t j = 0;
  for (; j + width * LANES <= columns; j += width * LANES) {
    const REAL *const b = tiles + j / TILE * TILE * k.dims + j % TILE;
    F(wide_patch)(&k, points, own, b, norms + j, width, out + j);
  }
  if (width * LANES > TILE && j < columns) {
    F(wide_patch)(&k, points, own, tiles + j * k.dims, norms + j, 2, out + j);
  }
  for (size_t i = 0; k.family != KERNEL_ENERGY && i < BLOCK_ROWS; i++) {
    F(radial_profile)(shared, out + i * SPAN, columns);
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
