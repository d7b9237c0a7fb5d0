#include "weights/copies.h"

#include "base/rng.h"

#include <math.h>

static bool are_copies(const kernel *k, const moment_terms *moments, panel *pair, size_t a,
                       size_t b) {
  const int rows[2] = {(int)a, (int)b};
  double values[2 * SPAN];
  panel_fill(pair, k, rows, 2);
  kernel_block(k, rows, 2, pair, 0, values);
  for (size_t j = 0; j < moments->count; j++) {
    if (moments_at(moments, rows[0])[j] != moments_at(moments, rows[1])[j]) {
      return false;
    }
  }
  return values[0] == values[1] && values[0] == values[SPAN + 1];
}

static const double *random_vector(const runtime *rt, size_t count, rng *stream) {
  double *const values = ALLOCATE(rt, double, count + 1);
  for (size_t i = 0; i < count; i++) {
    values[i] = rng_uniform(stream);
  }
  return values;
}

/* A number for each row that only its copies share: a random projection of its moments, and of its
 * coordinates or else of its kernel values with the rows that have a weight. */
static const double *row_keys(const runtime *rt, const kernel *k, const moment_terms *moments,
                              const double *weights) {
  const size_t size = k->x.count;
  double *const keys = ZEROS(rt, double, size);
  rng stream = {1};
  if (k->x.values) {
    const double *const along = random_vector(rt, k->x.dims, &stream);
    for (size_t i = 0; i < size; i++) {
      keys[i] = simd->dot(kernel_point(k, (int)i), along, k->x.dims);
    }
  } else {
    double *const factors = ALLOCATE(rt, double, size);
    for (size_t i = 0; i < size; i++) {
      factors[i] = weights[i] > 0 ? rng_uniform(&stream) : 0;
    }
    const panel all = panel_of(rt, k, NULL, size);
    add_product(rt, k, &(measure){NULL, factors, size, 1}, &all, keys);
  }
  const double *const along = random_vector(rt, moments->count, &stream);
  for (size_t i = 0; moments->count > 0 && i < size; i++) {
    keys[i] += simd->dot(moments_at(moments, (int)i), along, moments->count);
  }
  return keys;
}

void average_copies(const runtime *rt, const convex_problem *p, const moment_terms *moments,
                    double *weights) {
  const size_t size = p->set.size;
  const double *const keys = row_keys(rt, p->k, moments, weights);
  keyed *const order = ALLOCATE(rt, keyed, size);
  for (size_t i = 0; i < size; i++) {
    order[i] = (keyed){keys[i], i};
  }
  sort_decreasing(order, size, ALLOCATE(rt, keyed, size));
  panel pair = panel_create(rt, p->k, 2, F64);
  for (size_t first = 0, end = 1; first < size; first = end++) {
    double sum = weights[order[first].index];
    while (end < size && order[first].key - order[end].key <= 1e-11 * fabs(order[first].key) &&
           are_copies(p->k, moments, &pair, order[first].index, order[end].index)) {
      sum += weights[order[end++].index];
    }
    for (size_t i = first; i < end; i++) {
      weights[order[i].index] = fmin(sum / (double)(end - first), p->set.cap);
    }
  }
}
