/* The proximal operator of the Clustered Lasso penalty on the capped simplex. */
#ifndef MMDQUANT_PROX_H
#define MMDQUANT_PROX_H

#include "base/runtime.h"
#include "base/sort.h"

/* The weights in [0, cap] that sum to `total`. */
typedef struct {
  size_t size;
  double cap, total;
  double max_norm2; /* of the ball, for project_within_ball() alone */
} simplex;

/* The order, the shift and the shrinkage of one call are the first guesses of the next. */
typedef struct {
  keyed *order, *scratch;
  double shift, shrink;
} prox_workspace;

prox_workspace prox_create(const runtime *rt, size_t capacity);
void prox_reset(prox_workspace *work, size_t size);

/* All three work in place. */
void prox_clustered(double *values, size_t size, double lambda, prox_workspace *work);
void project_simplex(double *values, const simplex *set, prox_workspace *work);
void prox_combined(double *values, const simplex *set, double lambda, prox_workspace *work);

/* Projects on the part of the simplex inside the ball. That is the plain projection of the values
 * times a factor `work->shrink`, which is below 1 where the ball binds. */
void project_within_ball(const double *values, const simplex *set, prox_workspace *work,
                         double *out);

/* The momentum step: sets `ahead` to next + momentum (next - last), and `last` to `next`. */
void advance(double *last, const double *next, double momentum, size_t size, double *ahead);

#endif
