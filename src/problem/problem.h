/* The problem: n rows that match a target under a kernel, and keep the constraints. */
#ifndef MMDQUANT_PROBLEM_H
#define MMDQUANT_PROBLEM_H

#include "kernel/products.h"

/* Weights on the kernel's rows, which need not be those that may be picked. Any other distribution
 * is known by its mean embedding alone. */
typedef struct {
  const double *weights; /* they sum to 1; NULL if each is `uniform` */
  double uniform;
  const double *embedding; /* at every row, or NULL */
} target_measure;

/* A row that may be picked has its stratum, from 0, as its role. */
enum { INELIGIBLE = -1, FIXED = -2, OTHER_ROLES = 2 };

/* Strata are the case of limits.h where each row counts once, in one total, with low = high. A swap
 * within a stratum keeps them with no test. Solvers that keep other limits have those in their
 * plan. */
typedef struct {
  const int *roles; /* NULL for all 0 */
  size_t strata;
  const int *n_pick; /* from each stratum */
} constraint_set;

typedef struct {
  const kernel *k;
  target_measure target;
  constraint_set rules;
  size_t n; /* the picks and the fixed rows */
} subset_problem;

static inline int role_of(const subset_problem *p, int row) {
  return p->rules.roles ? p->rules.roles[row] : 0;
}

#define LEAST_WEIGHT 1e-200

/* Never 0, so that any set of rows can be normalised. */
static inline double weight_of(const target_measure *t, int row) {
  return t->weights ? t->weights[row] + LEAST_WEIGHT : t->uniform;
}

#endif
