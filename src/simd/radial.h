/* Template: kernels that depend on the distance alone. */

/* Coordinate d of vector `v` of the points from `b` on. */
INLINE VEC F(packed)(const formula *k, const REAL *b, size_t v, size_t d) {
  return F(load)(b + (v * LANES / TILE * k->dims + d) * TILE + v * LANES % TILE);
}

/* Squared distances, or their negated roots, from `height` points to `width` vectors of points.
 * Both sizes are constants at each call, so the sums stay in registers. */
INLINE void F(distance_patch)(const formula *k, const REAL *const *a, size_t step, size_t height,
                              const REAL *b, size_t width, REAL *out) {
  const size_t numeric = k->dims - k->coded;
  VEC sums[4 * BLOCK_ROWS];
  UNROLL for (size_t s = 0; s < height * width; s++) {
    sums[s] = (VEC){0};
  }
  for (size_t d = 0; d < numeric; d++) {
    UNROLL for (size_t s = 0; s < height * width; s++) {
      const VEC gap = F(packed)(k, b, s % width, d) - a[s / width][d * step];
      sums[s] += gap * gap;
    }
  }
  for (size_t d = numeric; d < k->dims; d++) {
    const VEC mismatch = F(all)(k->mismatch[d - numeric]);
    UNROLL for (size_t s = 0; s < height * width; s++) {
      const VEC codes = F(packed)(k, b, s % width, d);
      sums[s] += F(where)((BITS)(codes != a[s / width][d * step]), mismatch);
    }
  }
  if (k->family == KERNEL_ENERGY) {
    UNROLL for (size_t s = 0; s < height * width; s++) {
      F(store)(out + s / width * SPAN + s % width * LANES, -F(sqrt)(sums[s]));
    }
  } else {
    UNROLL for (size_t s = 0; s < height * width; s++) {
      F(store)(out + s / width * SPAN + s % width * LANES, sums[s]);
    }
  }
}

/* A patch may span tiles. The columns that are left over go tile by tile. */
INLINE void F(distance_rows)(const formula *k, const REAL *const *a, size_t step, size_t height,
                             const REAL *tiles, size_t columns, size_t width, REAL *out) {
  size_t j = 0;
  for (; j + width * LANES <= columns; j += width * LANES) {
    const REAL *const b = tiles + j / TILE * TILE * k->dims + j % TILE;
    F(distance_patch)(k, a, step, height, b, width, out + j);
  }
  if (width * LANES > TILE) {
    for (; j < columns; j += TILE) {
      F(distance_patch)(k, a, step, height, tiles + j * k->dims, TILE / LANES, out + j);
    }
  }
}

INLINE VEC F(matern)(VEC squared, double nu) {
  const VEC s = F(min)(F(sqrt)(squared * (REAL)(2 * nu)), F(decay_limit)());
  const REAL linear = nu > 1 ? 1 : 0;
  const REAL quadratic = nu > 2 ? (REAL)(1.0 / 3) : 0;
  return (1 + s * (linear + s * quadratic)) * F(decay)(s);
}

/* Turns a row of squared distances into kernel values. */
static TARGET void F(radial_profile)(const formula *k, REAL *row, size_t columns) {
  const double wide_rate = k->parameters[0] * k->parameters[0];
  const REAL rate = (REAL)(IS_F64 || wide_rate < 1e30 ? wide_rate : 1e30); /* floats overflow */
  const double shape = k->parameters[1];
  const kernel_family family = k->family;
  for (size_t j = 0; j < columns; j += LANES) {
    const VEC squared = F(load)(row + j) * rate;
    if (family == KERNEL_GAUSSIAN) {
      F(store)(row + j, F(decay)(squared * (REAL)0.5));
    } else if (family == KERNEL_MATERN) {
      F(store)(row + j, F(matern)(squared, shape));
    } else if (shape == 0.5) {
      F(store)(row + j, 1 / F(sqrt)(1 + squared));
    } else {
      F(store)(row + j, F(decay)((REAL)shape * F(log)(1 + squared)));
    }
  }
}

/* k'(r) / r, from r and k(r). At a kink it is 0. */
INLINE VEC F(radial_derivative)(const formula *k, VEC r, VEC value) {
  const REAL rate = (REAL)(k->parameters[0] * k->parameters[0]);
  const REAL shape = (REAL)k->parameters[1];
  const VEC tiny = F(all)(1e-200);
  if (k->family == KERNEL_ENERGY) {
    return -r / (r * r + tiny);
  }
  if (k->family == KERNEL_GAUSSIAN) {
    return -rate * value;
  }
  if (k->family == KERNEL_IMQ) {
    return -2 * shape * rate * value / (1 + rate * r * r);
  }
  const VEC s = (REAL)sqrt((double)(2 * shape * rate)) * r;
  const VEC ratio = shape < 1   ? s / (s * s + tiny)
                    : shape < 2 ? 1 / (1 + s)
                                : (1 + s) / (3 + s * (3 + s));
  return -2 * shape * rate * ratio * value;
}

static TARGET __attribute__((noinline)) void F(radial_block)(const formula *shared,
                                                             const REAL *const *a, size_t step,
                                                             size_t count, const REAL *tiles,
                                                             size_t columns, REAL *out) {
  const formula k = *shared; /* a copy that stores to `out` cannot alias */
  if (count == BLOCK_ROWS) {
    /* The sums fill half of the registers, of which AVX-512 has 32 and the others 16 or more. */
    const size_t width = VECTOR_BYTES < 64 ? 2 : 4;
    const REAL *const points[BLOCK_ROWS] = {a[0], a[1], a[2], a[3]};
    F(distance_rows)(&k, points, step, BLOCK_ROWS, tiles, columns, width, out);
  } else {
    for (size_t i = 0; i < count; i++) {
      F(distance_rows)(&k, a + i, step, 1, tiles, columns, 8, out + i * SPAN);
    }
  }
  for (size_t i = 0; k.family != KERNEL_ENERGY && i < count; i++) {
    F(radial_profile)(shared, out + i * SPAN, columns);
  }
}
