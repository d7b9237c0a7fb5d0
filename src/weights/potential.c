#include "weights/potential.h"

#include "kernel/rough_product.h"

#include <math.h>
#include <string.h>

/* The rows with a weight meet each other at half the cost. */
void exact_potential(const runtime *rt, const kernel *k, const double *weights, double *out) {
  const size_t size = k->x.count;
  const void *const mark = rt->mark();
  int *const rows = ALLOCATE(rt, int, size);
  double *const positive = ALLOCATE(rt, double, size);
  size_t support = 0;
  for (size_t i = 0, back = size; i < size; i++) {
    positive[support] = weights[i];
    rows[weights[i] > 0 ? support++ : --back] = (int)i;
  }
  double *const sums = ZEROS(rt, double, size);
  double *const scratch = ALLOCATE(rt, double, self_product_scratch(support));
  const panel own = panel_of(rt, k, rows, support);
  add_self_product(rt, k, positive, &own, scratch, sums);
  if (support < size) {
    const panel others = panel_of(rt, k, rows + support, size - support);
    add_product(rt, k, &(measure){rows, positive, support, 1}, &others, sums + support);
  }
  for (size_t i = 0; i < size; i++) {
    out[rows[i]] = sums[i];
  }
  rt->release(mark);
}

void rough_potential(const runtime *rt, const kernel *k, const double *weights, double *out) {
  const size_t size = k->x.count;
  if (k->x.sparse) {
    exact_potential(rt, k, weights, out);
    return;
  }
  memset(out, 0, size * sizeof(double));
  if (2 * count_positive(weights, size) < size) {
    add_rough_product_at(rt, k, &(measure){NULL, weights, size, 1}, NULL, size, out);
    return;
  }
  const void *const mark = rt->mark();
  panel all = panel_create(rt, k, size, F32);
  panel_fill(&all, k, NULL, size);
  add_self_product(rt, k, weights, &all, ALLOCATE(rt, double, self_product_scratch(size)), out);
  rt->release(mark);
}

/* |m|^2 = m'w - E (K w - m)(Y), for Y from the target. */
double probed_norm2(const runtime *rt, const convex_problem *p, const double *weights) {
  const size_t size = p->set.size;
  const size_t count = p->probes.count;
  const void *const mark = rt->mark();
  kernel stored = *p->k;
  stored.x.index = NULL;
  double *const values = ZEROS(rt, double, count);
  add_rough_product_at(rt, &stored, &(measure){p->k->x.index, weights, size, 1}, p->probes.stored,
                       count, values);
  double mean = 0;
  for (size_t j = 0; j < count; j++) {
    values[j] -= p->probes.embedding[j];
    mean += values[j] / (double)count;
  }
  const double variance = fmax(0, simd->dot(values, values, count) / (double)count - mean * mean);
  rt->release(mark);
  return simd->dot(weights, p->embedding, size) - mean - sqrt(variance / (double)count);
}
