#include "data/direction.h"

#include "simd/simd.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { POWER_STEPS = 4 };

direction direction_create(const runtime *rt, const point_set *x) {
  if (x->sparse) {
    return (direction){.x = x,
                       .n_dims = x->dims,
                       .along = ZEROS(rt, double, x->dims),
                       .scratch = ALLOCATE(rt, double, DIRECTION_SAMPLE),
                       .last = ALLOCATE(rt, int, DIRECTION_SAMPLE)};
  }
  const size_t n_dims = x->dims - x->coded + x->coded * LEVEL_BUCKETS;
  return (direction){.x = x,
                     .n_dims = n_dims,
                     .along = ALLOCATE(rt, double, n_dims),
                     .sample = ALLOCATE(rt, double, n_dims *DIRECTION_SAMPLE),
                     .scratch = ALLOCATE(rt, double, DIRECTION_SAMPLE)};
}

/* One row of `count` centred values for each coordinate. */
static void fill_sample(const direction *d, const int *rows, size_t count) {
  const size_t numeric = numeric_dims(d->x);
  memset(d->sample, 0, d->n_dims * count * sizeof(double));
  for (size_t i = 0; i < count; i++) {
    const double *const point = point_at(d->x, rows[i]);
    for (size_t j = 0; j < numeric; j++) {
      d->sample[j * count + i] = point[j];
    }
    for (size_t c = 0; c < d->x->coded; c++) {
      d->sample[level_bucket(d, c, point[numeric + c]) * count + i] = sqrt(d->x->mismatch[c] / 2);
    }
    d->scratch[i] = fraction(1, count);
  }
  for (size_t j = 0; j < d->n_dims; j++) {
    add_scaled(d->sample + j * count,
               -(double)count * simd->dot(d->sample + j * count, d->scratch, count), d->scratch,
               count);
  }
}

static void clear_sparse(const direction *d) {
  for (size_t i = 0; i < d->last_count; i++) {
    const sparse_vector point = sparse_point(d->x, d->last[i]);
    for (size_t e = 0; e < point.count; e++) {
      d->along[point.at[e]] = 0;
    }
  }
}

/* The direction is a sum of the sample's rows. Their factors add up to 0, which centres them. */
static void fit_sparse(direction *d, const int *rows, size_t count, rng *stream) {
  d->centre = 0;
  for (size_t step = 0; step <= POWER_STEPS; step++) {
    double mean = 0;
    double largest = DBL_MIN;
    for (size_t i = 0; i < count; i++) {
      d->scratch[i] = step == 0 ? rng_uniform(stream) : direction_project(d, rows[i]);
      mean += d->scratch[i] / (double)count;
      largest = fmax(largest, fabs(d->scratch[i]));
    }
    clear_sparse(d);
    memcpy(d->last, rows, count * sizeof(int));
    d->last_count = count;
    for (size_t i = 0; i < count; i++) {
      sparse_add(d->along, (d->scratch[i] - mean) / largest, sparse_point(d->x, rows[i]));
    }
  }
  d->centre = direction_project(d, rows[0]);
}

void direction_fit(direction *d, const int *rows, size_t count, rng *stream) {
  if (d->x->sparse) {
    fit_sparse(d, rows, count, stream);
    return;
  }
  d->salt = (size_t)(rng_bits(stream) >> 40U);
  fill_sample(d, rows, count);
  for (size_t j = 0; j < d->n_dims; j++) {
    d->along[j] = rng_uniform(stream) - 0.5;
  }
  for (size_t step = 0; step < POWER_STEPS; step++) {
    memset(d->scratch, 0, count * sizeof(double));
    for (size_t j = 0; j < d->n_dims; j++) {
      add_scaled(d->scratch, d->along[j], d->sample + j * count, count);
    }
    /* A trace of the old direction still separates rows where the sample has only copies. */
    const double norm = sqrt(simd->dot(d->scratch, d->scratch, count)) + 1e-100;
    double squared = DBL_MIN;
    for (size_t j = 0; j < d->n_dims; j++) {
      d->along[j] =
          simd->dot(d->sample + j * count, d->scratch, count) + 1e-3 * norm * norm * d->along[j];
      d->along[j] /= norm * norm;
      squared += d->along[j] * d->along[j];
    }
    for (size_t j = 0; j < d->n_dims; j++) {
      d->along[j] /= sqrt(squared);
    }
  }
  for (size_t j = numeric_dims(d->x), i = 0; j < d->n_dims; j++, i++) {
    d->along[j] *= sqrt(d->x->mismatch[i / LEVEL_BUCKETS] / 2);
  }
  d->centre = 0;
  d->centre = direction_project(d, rows[0]);
}
