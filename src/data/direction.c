#include "data/direction.h"

#include "simd/simd.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { POWER_STEPS = 4 };

direction direction_create(const runtime *rt, const kernel *k) {
  const size_t space = k->dims - k->coded + k->coded * LEVEL_BUCKETS;
  return (direction){.k = k,
                     .space = space,
                     .along = ALLOCATE(rt, double, space),
                     .sample = ALLOCATE(rt, double, space *DIRECTION_SAMPLE),
                     .scratch = ALLOCATE(rt, double, DIRECTION_SAMPLE)};
}

/* One row of `count` centred values for each coordinate. */
static void fill_sample(const direction *d, const int *rows, size_t count) {
  const size_t numeric = d->k->dims - d->k->coded;
  memset(d->sample, 0, d->space * count * sizeof(double));
  for (size_t i = 0; i < count; i++) {
    const double *const point = kernel_point(d->k, rows[i]);
    for (size_t j = 0; j < numeric; j++) {
      d->sample[j * count + i] = point[j];
    }
    for (size_t c = 0; c < d->k->coded; c++) {
      d->sample[level_bucket(d, c, point[numeric + c]) * count + i] = sqrt(d->k->mismatch[c] / 2);
    }
    d->scratch[i] = fraction(1, count);
  }
  for (size_t j = 0; j < d->space; j++) {
    add_scaled(d->sample + j * count,
               -(double)count * simd->dot(d->sample + j * count, d->scratch, count), d->scratch,
               count);
  }
}

void direction_fit(direction *d, const int *rows, size_t count, rng *stream) {
  d->salt = (size_t)(rng_bits(stream) >> 40U);
  fill_sample(d, rows, count);
  for (size_t j = 0; j < d->space; j++) {
    d->along[j] = rng_uniform(stream) - 0.5;
  }
  for (size_t step = 0; step < POWER_STEPS; step++) {
    memset(d->scratch, 0, count * sizeof(double));
    for (size_t j = 0; j < d->space; j++) {
      add_scaled(d->scratch, d->along[j], d->sample + j * count, count);
    }
    /* A trace of the old direction still separates rows where the sample has only copies. */
    const double norm = sqrt(simd->dot(d->scratch, d->scratch, count)) + 1e-100;
    double squared = DBL_MIN;
    for (size_t j = 0; j < d->space; j++) {
      d->along[j] =
          simd->dot(d->sample + j * count, d->scratch, count) + 1e-3 * norm * norm * d->along[j];
      d->along[j] /= norm * norm;
      squared += d->along[j] * d->along[j];
    }
    for (size_t j = 0; j < d->space; j++) {
      d->along[j] /= sqrt(squared);
    }
  }
  for (size_t j = d->k->dims - d->k->coded, i = 0; j < d->space; j++, i++) {
    d->along[j] *= sqrt(d->k->mismatch[i / LEVEL_BUCKETS] / 2);
  }
  d->centre = 0;
  d->centre = direction_project(d, rows[0]);
}
