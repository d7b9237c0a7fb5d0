/* The lambda path on a working set. Weights between 0 and 1 that sum to the number of members have
 * exactly the subsets as their vertices, and a growing lambda1 drives them to one. */
#ifndef MMDQUANT_PATH_STAGE_H
#define MMDQUANT_PATH_STAGE_H

#include "weights/newton.h"
#include "search/working_set.h"

typedef struct {
  const double *lambda1; /* increasing */
  size_t steps;
  size_t opening; /* steps by proximal gradient; Newton takes the rest, with lambda2 = 0 */
  bool relative;  /* lambda1 is in units of the spacing */
  double ratio;   /* lambda2 / lambda1; negative for a value that suits the working set */
  size_t iterations;
  double tolerance;
  size_t features; /* drawn for each gradient; 0 for exact gradients */
} path_plan;

typedef struct {
  const path_plan *plan;
  double n; /* of the whole subset */
  rng *stream;
  descent_workspace descent;
  newton_workspace newton;
  stochastic_state noisy;
  double *gram, *embedding, *weights, *vertex, *slope;
  int *slots;
} path_workspace;

path_workspace path_create(const runtime *rt, const kernel *k, const path_plan *plan,
                           size_t candidates);

/* Solves a working set; `context` is a path_workspace. It keeps the old members if they are better.
 */
void relax_working_set(const runtime *rt, working_set *w, void *context);

#endif
