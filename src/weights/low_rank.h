/* The metric L L' + delta I, where L L' holds the Gram matrix's large eigenvalues. A gradient step
 * in it is limited only by the small ones that are left. */
#ifndef MMDQUANT_LOW_RANK_H
#define MMDQUANT_LOW_RANK_H

#include "weights/gradient.h"
#include "weights/ldl.h"
#include "weights/prox.h"

enum { MAX_METRIC_STEPS = 40 };

typedef struct {
  size_t size, rank, room;
  double *factor; /* L */
  const double **columns;
  double trace; /* of K - L L' */
  bool *free;   /* the rows that are summed in `gram` and `sum` */
  double *gram, *gathered, *sum;
  size_t width; /* of a row of `gram` or `gathered` */
  ldl hessian;
  prox_workspace prox;
  double *point, *change, *trial, *column;       /* a value a row */
  double *dual, *image, *direction, *along_ball; /* a value a column */
} low_rank_metric;

/* L has room for `wanted` columns, or for fewer if the rows are very many. It always has room for
 * `extra` more, for as many large eigenvalues that constraints add. */
low_rank_metric metric_create(const runtime *rt, size_t capacity, size_t wanted, size_t extra);

/* Factors the Gram matrix of the gradient's rows, on vectors that sum to zero, up to a rank of
 * `wanted`. */
void metric_factor(const runtime *rt, low_rank_metric *m, const weight_gradient *g,
                   const double *kernel_diagonal, size_t wanted);

/* Sets `to` to the feasible w that minimises 2 g'(w - from) + |w - from|^2 in the metric, and
 * `m->image` to L'(to - from). Returns the number of Newton steps that this took; with
 * MAX_METRIC_STEPS it has failed. */
size_t metric_step(const runtime *rt, low_rank_metric *m, const simplex *set, double delta,
                   const double *from, const double *gradient, double *to);

#endif
