/* The inner loops, compiled once for each instruction set and chosen at load. */
#ifndef MMDQUANT_SIMD_H
#define MMDQUANT_SIMD_H

#include "simd/formula.h"

#include <stdint.h>

/* On Windows gcc misaligns the AVX registers that it spills (GCC bug 54412). */
#if defined(__x86_64__) && !defined(_WIN32)
#define SIMD_HAS_AVX 1
/* For scratch on the stack: a vector across two cache lines is slow. */
#define ALIGNED __attribute__((aligned(64)))
#else
#define ALIGNED
#endif

enum {
  WIDTH = 16,      /* minima that `lowest` keeps, whatever the width of a vector */
  DIRECTIONS = 8,  /* projections computed together */
  TAG_RANGE = 4096 /* see `lowest` */
};

/* The cost of a slot that may not be taken. It is finite, so that a tag leaves it a number. No
 * value is trusted to stay below it: callers check the slot that a tag names. */
#define BARRED 1e300
#define BARRED_F32 1e37F
#define PI 3.14159265358979323846

enum { BYTE_BITS = 8 };

/* Adds `mass` times the sign of its bin to a running sum, whose square then counts with `weight`.
 * After the `last` step of a run, the sum starts again from 0. */
typedef struct {
  double mass, weight;
  int bin;
  bool last;
} running_step;

typedef struct {
  const char *name;

  /* out[i * SPAN + j] = k(a[i], point j of `tiles`); coordinate d of a[i] is a[i][d * step]. */
  void (*block)(const formula *k, const double *const *a, size_t step, size_t count,
                const double *tiles, size_t columns, double *out);
  void (*block_f32)(const formula *k, const float *const *a, size_t step, size_t count,
                    const float *tiles, size_t columns, float *out);

  /* The same for BLOCK_ROWS points under a radial kernel without categories, from the squared
   * lengths of those points, and the `norms` that tile_norms gives for each tile. */
  void (*wide_block)(const formula *k, const double *const *a, const double *lengths,
                     const double *tiles, const double *norms, size_t columns, double *out);
  void (*wide_block_f32)(const formula *k, const float *const *a, const float *lengths,
                         const float *tiles, const float *norms, size_t columns, float *out);
  void (*tile_norms)(const double *tile, size_t dims, double *out);
  void (*tile_norms_f32)(const float *tile, size_t dims, float *out);

  /* The same for the energy kernel with all of the margins' terms. */
  void (*margin_block)(const formula *k, const margin_weights *w, const radii_f64 *radii,
                       const double *const *a, size_t step, size_t count, const double *tiles,
                       size_t columns, double *out);
  void (*margin_block_f32)(const formula *k, const margin_weights *w, const radii_f32 *radii,
                           const float *const *a, size_t step, size_t count, const float *tiles,
                           size_t columns, float *out);

  /* Adds only the radius's term to a block. */
  void (*add_radius_term)(double weight, const radii_f64 *radii, size_t count, size_t columns,
                          double *out);
  void (*add_radius_term_f32)(double weight, const radii_f32 *radii, size_t count, size_t columns,
                              float *out);

  /* sum += factors[i] * rows[i], over `count` rows. */
  void (*combine)(double *sum, const double *const *rows, const double *factors, size_t count,
                  size_t length);
  void (*combine_f32)(float *sum, const float *const *rows, const float *factors, size_t count,
                      size_t length);

  /* Adds a block's weighted sums along its BLOCK_ROWS rows and along its columns, which fill whole
   * tiles. */
  void (*block_sums)(const double *block, const double *row_weights, const double *column_weights,
                     size_t columns, double *row_sums, double *column_sums);
  void (*block_sums_f32)(const float *block, const float *row_weights, const float *column_weights,
                         size_t columns, double *row_sums, float *column_sums);

  /* The minimum of terms[0] + terms[1] - terms[2] - factor * terms[3] - level. The position,
   * counted from `first` and below TAG_RANGE, replaces the last bits of the value, so one minimum
   * finds both. With `lanes` it returns 0, and keeps there the minimum of each position modulo
   * WIDTH; a call whose `first` is not 0 goes on from them. */
  double (*lowest)(const double *const *terms, double factor, double level, size_t first,
                   size_t length, double *lanes);
  float (*lowest_f32)(const float *const *terms, float factor, float level, size_t first,
                      size_t length, float *lanes);

  /* The minimum of cost[slots[j]] - values[j] - factor * noise[j] - level over j below WIDTH, with
   * j in its last bits. */
  float (*lowest_among)(const float *cost, const uint16_t *slots, const float *values,
                        const float *noise, float factor, float level);

  /* out = values - origin. */
  void (*narrow)(const double *values, const double *origin, size_t length, float *out);
  /* sum += values. */
  void (*add_widened)(double *sum, const float *values, size_t length);

  double (*dot)(const double *a, const double *b, size_t length);
  float (*dot_f32)(const float *a, const float *b, size_t length);

  /* The sum of values - shift clipped to [0, cap], and how many lie strictly inside. */
  double (*clipped_sum)(const double *values, size_t length, double shift, double cap,
                        double *inside);

  /* Turns SPAN negated distances r into k'(r) / r, given the kernel's values there. */
  void (*radial_derivative)(const formula *k, const double *values, double *negated);

  /* Both give a value for each of TILE labellings p. The first is s' G s for a symmetric G, with
   * s[i] = signs[i * TILE + p]. The second is the total of the steps' weighted squares, where bit p
   * of labels[bin] gives a sign, and byte_signs[byte * BYTE_BITS + b] is that of bit b of a byte.
   */
  void (*quadratic_forms)(const double *gram, size_t count, const double *signs, double *out);
  void (*running_squares)(const running_step *steps, size_t count, const uint32_t *labels,
                          const double *byte_signs, double *out);

  /* These three work on whole groups of DIRECTIONS values. */
  void (*project)(const double *point, size_t dims, const double *directions, double *out);
  void (*sin_cos)(const double *turns, size_t length, double *sine, double *cosine);
  void (*signed_root)(double *values, size_t length);
} simd_table;

extern const simd_table *simd;
extern const simd_table simd_portable, simd_avx2, simd_avx512;

/* The tables that this processor can run, the fastest first; NULL past the last. */
const simd_table *simd_available(size_t rank);

static inline size_t tag_of(double tagged) {
  const union {
    double value;
    uint64_t bits;
  } word = {tagged};
  return (size_t)(word.bits % TAG_RANGE);
}

static inline size_t tag_of_f32(float tagged) {
  const union {
    float value;
    uint32_t bits;
  } word = {tagged};
  return word.bits % TAG_RANGE;
}

static inline void add_scaled(double *sum, double factor, const double *values, size_t length) {
  simd->combine(sum, &values, &factor, 1, length);
}

#endif
