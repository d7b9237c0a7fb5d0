/* Annealed exchange on a working set: each member in turn is redrawn from its Boltzmann law, among
 * its best few rivals. At temperature 0 that is plain exchange, among all candidates. */
#ifndef MMDQUANT_ANNEAL_H
#define MMDQUANT_ANNEAL_H

#include "base/rng.h"
#include "search/multipliers.h"
#include "search/schedule.h"
#include "search/working_set.h"

/* The best replacement for one slot in each vector lane, and their kernel values with it. */
typedef struct {
  float values[WIDTH];
  uint16_t slots[WIDTH];
  size_t expires; /* the first pass that must list them again */
} rivals;

typedef struct {
  schedule cooling; /* in units of the spacing */
  size_t passes;
  bool quench;        /* whether passes at temperature 0 follow */
  const float *noise; /* RIVAL_NOISE of it */
  rivals *lists;      /* room for one for each candidate */
  rng *stream;
  multipliers *limits; /* or NULL */
} annealing;

/* Gumbel variables. Each draw reads a stretch of them that starts at a random place. */
const float *noise_create(const runtime *rt, size_t length, rng *stream);
enum { RIVAL_STARTS = 1024, RIVAL_NOISE = RIVAL_STARTS + WIDTH };

/* Solves a working set; `context` is an `annealing`. */
void anneal_working_set(const runtime *rt, working_set *w, void *context);

#endif
