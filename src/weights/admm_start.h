/* A start for Newton on a convex problem with lambda2. Newton ties or parts two clusters at a time,
 * at a cost that is quadratic in their number. Alternating directions (ADMM) find nearly all of the
 * ties with one factorisation. */
#ifndef MMDQUANT_ADMM_START_H
#define MMDQUANT_ADMM_START_H

#include "weights/active_set.h"

/* Replaces feasible `weights`, or leaves them if the Hessian cannot be factored. */
void guess_ties(const runtime *rt, const descent_problem *problem, double *weights);

#endif
