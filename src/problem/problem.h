/* What the user asks for: n rows of a table that match its weighted rows, under rules. */
#ifndef MMDQUANT_PROBLEM_H
#define MMDQUANT_PROBLEM_H

#include "kernel/kernel.h"

/* A row that may be picked has its stratum, from 0, as its role. */
enum { INELIGIBLE = -1, FIXED = -2, OTHER_ROLES = 2 };

typedef struct {
  const kernel *k;
  const double *weights; /* they sum to 1; NULL for equal weights */
  const int *roles;      /* NULL for all 0 */
  size_t strata;
  const size_t *seats;
  size_t n;                /* the seats and the fixed rows */
  const double *embedding; /* at every row, if it is known */
} request;

static inline int role_of(const request *r, int row) {
  return r->roles ? r->roles[row] : 0;
}

/* Never 0, so that any set of rows can be normalised. */
static inline double weight_of(const request *r, int row) {
  return r->weights ? r->weights[row] + 1e-200 : fraction(1, r->k->x.count);
}

#endif
