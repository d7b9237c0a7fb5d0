/* Annealed exchange on a working set: each member in turn is redrawn from its Boltzmann law. At
 * temperature 0 that is plain exchange. */
#ifndef MMDQUANT_ANNEAL_H
#define MMDQUANT_ANNEAL_H

#include "base/rng.h"
#include "search/schedule.h"
#include "search/working_set.h"

typedef struct {
  schedule cooling; /* in units of the spacing */
  size_t passes;
  const float *noise;
  rng *stream;
} annealing;

/* Gumbel variables. Each draw reads a stretch of them that starts at a random place. */
const float *noise_create(const runtime *rt, rng *stream);

/* Solves a working set; `context` is an `annealing`. */
void anneal_working_set(const runtime *rt, working_set *w, void *context);

#endif
