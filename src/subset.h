/* A subset under exchange, in single precision. cost[j] is what one more copy of candidate j would
 * add to the value, so replacing member i by j adds (cost[j] - k_ij) - (cost[i] - k_ii). */
#ifndef MMDQUANT_SUBSET_H
#define MMDQUANT_SUBSET_H

#include "rng.h"
#include "selection.h"
#include "simd.h"

enum { NOISE_STARTS = 4096 };

typedef struct {
  const kernel *k;
  panel points; /* rough */
  strata layout;
  size_t size;
  int *members; /* slots, stratum by stratum */
  float *cost, *diagonal;
  float *barred; /* BARRED for members, else 0 */
  double value;  /* relative to the start */
  const float *noise;
  float *gram; /* rows are computed when first needed */
  bool *computed;
} subset;

/* Gumbel variables. Each draw reads a stretch that starts at a random place. */
const float *noise_create(const runtime *rt, rng *stream);

/* The Gram matrix gets room for up to `stored` candidates. */
subset subset_create(const runtime *rt, const kernel *k, const capacity *most, size_t stored,
                     const float *noise);
/* The caller then sets the layout, the costs, the diagonal and the members. */
void subset_reset(subset *s, const int *rows, size_t count);
/* `slots` may be in any order. */
void subset_load(subset *s, const selection *p, const double *cost, const int *slots);

/* Makes `slots` the members from position `from` on. The caller keeps `value` up to date. */
void subset_replace(const runtime *rt, subset *s, size_t from, const int *slots, size_t count);

/* The rest needs a subset whose Gram matrix is stored. */
const float *subset_row(subset *s, size_t slot);
void subset_swap(subset *s, size_t position, size_t slot);
/* Redraws each member from its Boltzmann law; at temperature 0 that is plain exchange. Returns
 * the number of members that moved. */
size_t subset_sweep(subset *s, double temperature, rng *stream);

/* What member `slot` itself costs: the level that a replacement must beat. */
static inline float subset_level(const subset *s, size_t slot) {
  return s->cost[slot] - s->diagonal[slot];
}

#endif
