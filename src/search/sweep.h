/* A round visits all members once, in batches of neighbours, and solves their working sets. */
#ifndef MMDQUANT_SWEEP_H
#define MMDQUANT_SWEEP_H

#include "base/rng.h"
#include "base/sort.h"
#include "search/working_set.h"

typedef struct {
  size_t batch;     /* members in a working set, at most */
  size_t shortlist; /* replacements for each of them */
  double coverage;  /* the chance that a batch is solved */
  void (*solve)(const runtime *rt, working_set *w, void *context);
  void *context;
} round_plan;

typedef struct {
  working_set working;
  int *slots, *rows;
  float *lanes;
  panel all, some; /* members, exact */
  double *diagonal, *values;
  keyed *order, *scratch;
} round_workspace;

/* `pool` is the most that a working set must hold. */
round_workspace round_create(const runtime *rt, const kernel *k, const capacity *most,
                             const capacity *pool);
void run_round(const runtime *rt, subset *whole, const strata *layout, const round_plan *plan,
               round_workspace *work, rng *stream);

#endif
