/* Template: the loops that exist in both precisions. simd.h says what each computes. */
#include "simd/vector_math.h"
#include "simd/product.h"
#include "simd/radial.h"
#include "simd/margins.h"
#include "simd/stein.h"

static TARGET void F(block)(const formula *k, const REAL *const *a, size_t step, size_t count,
                            const REAL *tiles, size_t columns, REAL *out) {
  if (FAMILIES[k->family].radial) {
    F(radial_block)(k, a, step, count, tiles, columns, out);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < columns; j += LANES) {
      const REAL *const b = tiles + j / TILE * TILE * k->dims + j % TILE;
      const VEC values = k->family == KERNEL_PRODUCT ? F(product_values)(k, a[i], step, b)
                                                     : F(stein_values)(k, a[i], step, b);
      F(store)(out + i * SPAN + j, values);
    }
  }
}

/* Rows are added to each other first: they often nearly cancel, and `sum` keeps more digits. */
INLINE void F(combine_some)(REAL *sum, const REAL *const *rows, const REAL *factors, size_t count,
                            size_t length) {
  const REAL *row[BLOCK_ROWS];
  REAL factor[BLOCK_ROWS];
  UNROLL for (size_t i = 0; i < count; i++) {
    row[i] = rows[i];
    factor[i] = factors[i];
  }
  size_t j = 0;
  for (; j + LANES <= length; j += LANES) {
    VEC change = factor[0] * F(load)(row[0] + j);
    UNROLL for (size_t i = 1; i < count; i++) {
      change += factor[i] * F(load)(row[i] + j);
    }
    F(store)(sum + j, F(load)(sum + j) + change);
  }
  for (; j < length; j++) {
    REAL change = 0;
    UNROLL for (size_t i = 0; i < count; i++) {
      change += factor[i] * row[i][j];
    }
    sum[j] += change;
  }
}

static TARGET void F(combine)(REAL *sum, const REAL *const *rows, const REAL *factors, size_t count,
                              size_t length) {
  size_t i = 0;
  for (; i + BLOCK_ROWS <= count; i += BLOCK_ROWS) {
    F(combine_some)(sum, rows + i, factors + i, BLOCK_ROWS, length);
  }
  if (i + 2 <= count) {
    F(combine_some)(sum, rows + i, factors + i, 2, length);
    i += 2;
  }
  if (i < count) {
    F(combine_some)(sum, rows + i, factors + i, 1, length);
  }
}

INLINE REAL F(lane_sum)(VEC x) {
  typedef REAL quarter __attribute__((vector_size(16)));
  quarter parts[VECTOR_BYTES / 16];
  memcpy(parts, &x, sizeof x);
  UNROLL for (size_t part = 1; part < VECTOR_BYTES / 16; part++) {
    parts[0] += parts[part];
  }
  REAL sum = parts[0][0];
  UNROLL for (size_t lane = 1; lane < 16 / sizeof(REAL); lane++) {
    sum += parts[0][lane];
  }
  return sum;
}

#include "simd/wide.h"

static TARGET REAL F(dot)(const REAL *a, const REAL *b, size_t length) {
  VEC sums[4] = {{0}, {0}, {0}, {0}};
  size_t j = 0;
  for (; j + 4 * LANES <= length; j += 4 * LANES) {
    UNROLL for (size_t s = 0; s < 4; s++) {
      sums[s] += F(load)(a + j + s * LANES) * F(load)(b + j + s * LANES);
    }
  }
  for (; j + LANES <= length; j += LANES) {
    sums[0] += F(load)(a + j) * F(load)(b + j);
  }
  REAL sum = F(lane_sum)((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; j < length; j++) {
    sum += a[j] * b[j];
  }
  return sum;
}

static TARGET void F(block_sums)(const REAL *block, const REAL *row_weights,
                                 const REAL *column_weights, size_t columns, double *row_sums,
                                 REAL *column_sums) {
  REAL weight[BLOCK_ROWS];
  VEC sums[BLOCK_ROWS];
  UNROLL for (size_t i = 0; i < BLOCK_ROWS; i++) {
    weight[i] = row_weights[i];
    sums[i] = (VEC){0};
  }
  for (size_t j = 0; j < columns; j += LANES) {
    const VEC across = F(load)(column_weights + j);
    VEC change = {0};
    UNROLL for (size_t i = 0; i < BLOCK_ROWS; i++) {
      const VEC values = F(load)(block + i * SPAN + j);
      change += weight[i] * values;
      sums[i] += across * values;
    }
    F(store)(column_sums + j, F(load)(column_sums + j) + change);
  }
  UNROLL for (size_t i = 0; i < BLOCK_ROWS; i++) {
    row_sums[i] += (double)F(lane_sum)(sums[i]);
  }
}

INLINE REAL F(lane_minimum)(const VEC *parts) {
  VEC least = parts[0];
  UNROLL for (size_t part = 1; part < WIDTH / LANES; part++) {
    least = F(min)(least, parts[part]);
  }
  REAL lanes[LANES];
  F(store)(lanes, least);
  UNROLL for (size_t half = LANES / 2; half > 0; half /= 2) {
    UNROLL for (size_t lane = 0; lane < half; lane++) {
      lanes[lane] = lanes[lane] < lanes[lane + half] ? lanes[lane] : lanes[lane + half];
    }
  }
  return lanes[0];
}

/* Each of `terms` needs WIDTH readable values past `length`. */
static TARGET REAL F(lowest)(const REAL *const *terms, REAL factor, REAL level, size_t first,
                             size_t length, REAL *lanes) {
  static const WORD positions[WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const REAL *const term[] = {terms[0], terms[1], terms[2], terms[3]};
  const VEC none = F(all)(IS_F64 ? BARRED : (double)BARRED_F32);
  VEC least[WIDTH / LANES];
  UNROLL for (size_t part = 0; part < WIDTH / LANES; part++) {
    least[part] = first == 0 ? none : F(load)(lanes + part * LANES);
  }
  BITS tags;
  memcpy(&tags, positions, sizeof tags);
  tags += (WORD)first;
  for (size_t from = 0; from < length; from += WIDTH) {
    UNROLL for (size_t part = 0; part < WIDTH / LANES; part++) {
      const size_t j = from + part * LANES;
      const VEC value = (F(load)(term[0] + j) - F(load)(term[2] + j) - level) +
                        (F(load)(term[1] + j) - factor * F(load)(term[3] + j));
      BITS tagged = ((BITS)value & ~(WORD)(TAG_RANGE - 1)) | tags;
      if (from + WIDTH > length) {
        const BITS inside = (BITS)(tags < (WORD)(first + length));
        tagged = (inside & tagged) | (~inside & (BITS)none);
      }
      least[part] = F(min)((VEC)tagged, least[part]);
      tags += (WORD)LANES;
    }
  }
  if (!lanes) {
    return F(lane_minimum)(least);
  }
  UNROLL for (size_t part = 0; part < WIDTH / LANES; part++) {
    F(store)(lanes + part * LANES, least[part]);
  }
  return 0;
}
