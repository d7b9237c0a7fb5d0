/* Accelerated proximal gradient for MMD^2 - lambda1 |w|^2 + lambda2 sum_{i<j} |w_i - w_j|. */
#ifndef MMDQUANT_DESCENT_H
#define MMDQUANT_DESCENT_H

#include "weights/gradient.h"
#include "weights/prox.h"

#include <math.h>

typedef struct {
  weight_gradient gradient;
  simplex set;
  double lambda1, lambda2;
  size_t max_iterations;
  double tolerance;
} descent_problem;

typedef struct {
  prox_workspace prox;
  double curvature; /* of K along recent steps; it carries over from one lambda to the next */
  double *vectors[7];
} descent_workspace;

typedef struct {
  size_t iterations;
  double residual;
} descent_report;

/* Rounding error sets a floor under the residual, which grows with the penalties. */
static inline double attainable_tolerance(const descent_problem *p) {
  return fmax(p->tolerance, 1e-13 * (p->lambda1 + p->lambda2 * (double)p->set.size));
}

descent_workspace descent_create(const runtime *rt, size_t capacity);
/* Call this before the first descent on each Gram matrix. */
void descent_reset(descent_workspace *work, size_t size);

/* The residual of a proximal step of unit curvature; `gradient` is K w - m. */
double stationarity(const descent_problem *problem, prox_workspace *prox, const double *weights,
                    const double *gradient, double *scratch);

/* Descends from feasible `weights`. With an exact gradient, the residual is the largest entry of
 * the last proximal step over its length, which is zero exactly at a stationary point. With a noisy
 * one it is the share of the weight that moved in the later half of the iterations. */
descent_report descend(const runtime *rt, const descent_problem *problem, descent_workspace *work,
                       double *weights);

#endif
