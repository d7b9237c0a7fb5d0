/* The inner loops, compiled once for each instruction set and chosen at load. */
#ifndef MMDQUANT_SIMD_H
#define MMDQUANT_SIMD_H

#include "kernel/kernel.h"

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
  MAX_LANES = 16,
  DIRECTIONS = 8,  /* projections computed together */
  TAG_RANGE = 4096 /* see `lowest` */
};

/* A cost that nothing pays. It is finite, so that a tag leaves it a number. */
#define BARRED 1e30
#define PI 3.14159265358979323846

typedef struct {
  const char *name;
  size_t lanes, lanes_f32;

  /* out[i * SPAN + j] = k(a[i], point j of `tiles`); coordinate d of a[i] is a[i][d * step]. */
  void (*block)(const kernel *k, const double *const *a, size_t step, size_t count,
                const double *tiles, size_t columns, double *out);
  void (*block_f32)(const kernel *k, const float *const *a, size_t step, size_t count,
                    const float *tiles, size_t columns, float *out);

  /* sum += factors[i] * rows[i], over `count` rows. */
  void (*combine)(double *sum, const double *const *rows, const double *factors, size_t count,
                  size_t length);
  void (*combine_f32)(float *sum, const float *const *rows, const float *factors, size_t count,
                      size_t length);

  /* Each lane's minimum of terms[0] + terms[1] - terms[2] - factor * terms[3] - level. The
   * position, counted from `first` and below TAG_RANGE, replaces the last bits of the value, so one
   * minimum finds both. A call whose `first` is not 0 goes on from the minima in `lanes`. */
  void (*lowest)(const double *const *terms, double factor, double level, size_t first,
                 size_t length, double *lanes);
  void (*lowest_f32)(const float *const *terms, float factor, float level, size_t first,
                     size_t length, float *lanes);

  double (*dot)(const double *a, const double *b, size_t length);
  float (*dot_f32)(const float *a, const float *b, size_t length);

  /* The sum of values - shift clipped to [0, cap], and how many lie strictly inside. */
  double (*clipped_sum)(const double *values, size_t length, double shift, double cap,
                        double *inside);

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
