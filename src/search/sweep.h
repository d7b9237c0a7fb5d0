/* A sweep visits all members once, in batches of neighbours, and solves their working sets. */
#ifndef MMDQUANT_SWEEP_H
#define MMDQUANT_SWEEP_H

#include "base/rng.h"
#include "base/sort.h"
#include "search/working_set.h"

typedef struct {
  size_t batch;     /* members in a working set, at most */
  size_t shortlist; /* replacements for each of them */
  double coverage;  /* the share of the batches that are solved */
  void (*solve)(const runtime *rt, working_set *w, void *context);
  void *context;
} sweep_plan;

typedef struct {
  working_set working;
  int *slots, *rows;
  float *lanes;
  panel all, some; /* members, in double precision */
  double *diagonal, *values;
  keyed *order, *scratch;
} sweep_workspace;

/* `pool` is the most that a working set must hold. */
sweep_workspace sweep_create(const runtime *rt, const kernel *k, const capacity *most,
                             const capacity *pool);
void run_sweep(const runtime *rt, subset *whole, const strata *layout, const sweep_plan *plan,
               sweep_workspace *work, rng *stream);

/* How many times further members are from all others than from the nearest, in the kernel's space.
 */
double spread_in_spacings(const runtime *rt, subset *whole, sweep_workspace *work);

#endif
