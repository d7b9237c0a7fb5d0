/* The second-order solver: an active-set Newton method for the problem of descent.h. */
#ifndef MMDQUANT_NEWTON_H
#define MMDQUANT_NEWTON_H

#include "weights/active_set.h"

typedef struct {
  face current;
  keyed *members, *violations;
  size_t *cuts;
  double *gradient, *scratch;
} newton_workspace;

/* With `reserved` equal to `capacity`, the solver allocates nothing. */
newton_workspace newton_create(const runtime *rt, size_t capacity, size_t reserved);

/* From feasible `weights` to a local minimum; it needs an exact gradient. An iteration minimises
 * over one face. The residual is that of stationarity(). */
descent_report descend_newton(const runtime *rt, const descent_problem *problem,
                              newton_workspace *work, double *weights);

#endif
