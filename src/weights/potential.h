/* The potential K w of weights on all rows of a convex problem. */
#ifndef MMDQUANT_POTENTIAL_H
#define MMDQUANT_POTENTIAL_H

#include "weights/convex.h"

static inline size_t count_positive(const double *weights, size_t size) {
  size_t count = 0;
  for (size_t i = 0; i < size; i++) {
    count += weights[i] > 0;
  }
  return count;
}

void exact_potential(const runtime *rt, const kernel *k, const double *weights, double *out);
/* In single precision. It rounds the rows as a rough product at all of them does. */
void rough_potential(const runtime *rt, const kernel *k, const double *weights, double *out);

/* The target's squared norm, from the potential at the problem's probes, less one standard error.
 * The nearer the weights are to the best, the smaller that is. */
double probed_norm2(const runtime *rt, const convex_problem *p, const double *weights);

#endif
