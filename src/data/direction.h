/* The direction along which a set of rows spreads most, from a small sample of them. */
#ifndef MMDQUANT_DIRECTION_H
#define MMDQUANT_DIRECTION_H

#include "data/points.h"
#include "base/rng.h"
#include "simd/simd.h"

/* Levels share LEVEL_BUCKETS coordinates, in a way that changes from one direction to the next. */
enum { DIRECTION_SAMPLE = 128, LEVEL_BUCKETS = 16 };

typedef struct {
  const point_set *x;
  size_t n_dims, salt;
  double *along, *sample, *scratch;
  double centre;
  int *last; /* sparse points: `along` is 0 outside the coordinates of these rows */
  size_t last_count;
} direction;

direction direction_create(const runtime *rt, const point_set *x);
/* `count` is at most DIRECTION_SAMPLE. */
void direction_fit(direction *d, const int *rows, size_t count, rng *stream);

static inline size_t level_bucket(const direction *d, size_t coded, double code) {
  const size_t level = (size_t)(int)code;
  const size_t bucket = (level + (level / LEVEL_BUCKETS * d->salt >> 16U)) % LEVEL_BUCKETS;
  return numeric_dims(d->x) + coded * LEVEL_BUCKETS + bucket;
}

/* Rows of a large block lie far apart, and waiting for each would take longer than projecting it.
 */
__attribute__((always_inline)) static inline void direction_prefetch(const direction *d, int row) {
  if (d->x->values) {
    __builtin_prefetch(point_at(d->x, row));
    __builtin_prefetch(point_at(d->x, row) + d->x->dims - 1);
  }
}

static inline double direction_project(const direction *d, int row) {
  if (d->x->sparse) {
    return sparse_dot(sparse_point(d->x, row), d->along) - d->centre;
  }
  const double *const point = point_at(d->x, row);
  const size_t numeric = numeric_dims(d->x);
  double sum = -d->centre;
  if (numeric >= 16) {
    sum += simd->dot(point, d->along, numeric);
  } else {
    for (size_t i = 0; i < numeric; i++) {
      sum += point[i] * d->along[i];
    }
  }
  for (size_t c = 0; c < d->x->coded; c++) {
    sum += d->along[level_bucket(d, c, point[numeric + c])];
  }
  return sum;
}

#endif
