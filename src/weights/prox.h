/* The proximal operator of the Clustered Lasso penalty on the capped simplex. */
#ifndef MMDQUANT_PROX_H
#define MMDQUANT_PROX_H

#include "base/runtime.h"
#include "base/sort.h"

/* The weights in [0, cap] that sum to `total`. */
typedef struct {
  size_t size;
  double cap, total;
} simplex;

/* The order and the shift of one call are the first guesses of the next. */
typedef struct {
  keyed *order, *scratch;
  double shift;
} prox_workspace;

prox_workspace prox_create(const runtime *rt, size_t capacity);
void prox_reset(prox_workspace *work, size_t size);

/* All three work in place. */
void prox_clustered(double *values, size_t size, double lambda, prox_workspace *work);
void project_simplex(double *values, const simplex *set, prox_workspace *work);
void prox_combined(double *values, const simplex *set, double lambda, prox_workspace *work);

#endif
