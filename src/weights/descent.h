/* Accelerated proximal gradient for MMD^2 - lambda1 |w|^2 + lambda2 sum_{i<j} |w_i - w_j|. */
#ifndef MMDQUANT_DESCENT_H
#define MMDQUANT_DESCENT_H

#include "weights/gradient.h"
#include "weights/prox.h"

typedef struct {
  gradient slope;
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

descent_workspace descent_create(const runtime *rt, size_t capacity);
/* Call this before the first descent on each Gram matrix. */
void descent_reset(descent_workspace *work, size_t size);

/* The residual of a proximal step of unit curvature; `slope` is K w - m. */
double stationarity(const descent_problem *problem, prox_workspace *prox, const double *weights,
                    const double *slope, double *scratch);

/* Algorithm 1, from feasible `weights`. The residual is the largest entry of the last proximal
 * step over its length, which is zero exactly at a stationary point. */
descent_report descend(const runtime *rt, const descent_problem *problem, descent_workspace *work,
                       double *weights);

/* Algorithm 2. It steps along a running mean of the noisy slopes. The residual is the weight that
 * moved in the later half of the iterations. */
descent_report descend_stochastic(const runtime *rt, const descent_problem *problem,
                                  descent_workspace *work, double *weights);

#endif
