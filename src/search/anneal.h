/* Annealed exchange on a working set: each member in turn is redrawn from its Boltzmann law. At
 * temperature 0 that is plain exchange. */
#ifndef MMDQUANT_ANNEAL_H
#define MMDQUANT_ANNEAL_H

#include "base/rng.h"
#include "search/working_set.h"

typedef struct {
  double hot, cold; /* at the first and the last sweep, in units of the spacing */
  size_t sweeps;
  const float *noise;
  rng *stream;
} heat_bath;

/* Gumbel variables. Each draw reads a stretch of them that starts at a random place. */
const float *noise_create(const runtime *rt, rng *stream);

/* Solves a working set; `context` is a heat_bath. */
void bathe(const runtime *rt, working_set *w, void *context);

#endif
