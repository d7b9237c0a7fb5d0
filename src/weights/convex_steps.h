/* The steps of the convex solver on a working set of rows, whose weights sum to 1. */
#ifndef MMDQUANT_CONVEX_STEPS_H
#define MMDQUANT_CONVEX_STEPS_H

#include "weights/convex.h"
#include "weights/low_rank.h"
#include "weights/newton.h"

typedef struct {
  const runtime *rt;
  const convex_problem *problem;
  moment_terms moments; /* without multipliers */
  size_t iterations, max_iterations;
  low_rank_metric metric;
  weight_gradient working; /* the rows and their embedding */
  panel rough, tile;       /* with F32, `rough` has the rows too */
  precision kind;
  simplex set;
  prox_workspace prox; /* for the gap */
  double *weights, *gradient, *embedding, *diagonal;
  double *ahead, *ahead_gradient, *next, *step, *product, *scratch;
} convex_steps;

/* For up to `capacity` rows and a metric of up to this `rank`. With F32, products are in single
 * precision while that suffices for a step, and `gradient` is then no more than a guide. */
convex_steps *steps_create(const runtime *rt, const convex_problem *p, size_t capacity, size_t rank,
                           precision kind);
/* Takes the rows and the moments' penalty `rho`, and factors the metric. The caller then sets
 * `set`, `weights` and `gradient`. Only finish_by_newton() allocates after this. */
void steps_open(convex_steps *s, const int *rows, size_t count, double rho, size_t rank);

/* product = K values, with an error that is far below `delta` times their norm. */
void steps_multiply(const convex_steps *s, const double *values, double delta);

/* Both stop when the working set's duality gap is at most `goal`. The first also stops at a step
 * that gains less than `least_share` of what all its steps did. */
void descend_in_metric(convex_steps *s, double goal, size_t iterations, double least_share);
void exchange_pairs(convex_steps *s, double goal, size_t most);
/* It needs `embedding`, and leaves `gradient` as it was. */
void finish_by_newton(convex_steps *s, newton_workspace *newton, double tolerance);

/* A bound on 2 g'(w - v) for all v in the set, where `level` is g'w. It overstates the greatest by
 * at most `slack`. The two vectors are scratch. */
double tangent_fall(const simplex *set, const double *gradient, double level, double slack,
                    prox_workspace *prox, double *values, double *projected);
double steps_gap(convex_steps *s, double goal);

#endif
