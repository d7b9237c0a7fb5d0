/* A subset under exchange, in single precision. cost[j] is what one more copy of candidate j would
 * add to the value, so replacing member i by j adds (cost[j] - k_ij) - (cost[i] - k_ii). */
#ifndef MMDQUANT_SUBSET_H
#define MMDQUANT_SUBSET_H

#include "problem/selection.h"

typedef struct {
  const kernel *k;
  panel points; /* in single precision */
  size_t size;
  int *members; /* slots */
  float *cost, *diagonal;
  float *barred; /* BARRED_F32 for members, else 0 */
  double value;  /* relative to the start */
} subset;

subset subset_create(const runtime *rt, const kernel *k, const capacity *most);
/* The caller then sets the costs, the diagonal and the members. */
void subset_reset(subset *s, const int *rows, size_t count);
/* The members come out in the order of their slots, and so stratum by stratum. */
void subset_load(subset *s, const selection *p, const double *cost, const int *slots);

/* Makes `slots` the members from position `from` on. The caller keeps `value` up to date. */
void subset_replace(const runtime *rt, subset *s, size_t from, const int *slots, size_t count);

/* What member `slot` itself costs: the level that a replacement must beat. */
static inline float subset_level(const subset *s, size_t slot) {
  return s->cost[slot] - s->diagonal[slot];
}

#endif
