/* Least squares with a changing support. The members' weights w have a fixed sum, and minimise
 * w'(K + ridge I) w - 2 b'w. The tableau tells in constant time what any exchange of a member for
 * a candidate gains once all weights have adjusted, as in stepwise regression. */
#ifndef MMDQUANT_TABLEAU_H
#define MMDQUANT_TABLEAU_H

#include "kernel/products.h"

/* A member that is out has zeros in `weights`, `inverse` and `coefficients`. */
typedef struct {
  const kernel *k;
  double ridge;
  panel points; /* the candidates */
  size_t members, in_count;
  size_t *place; /* each member's candidate */
  bool *in;
  double *weights;
  double *inverse;      /* H: of the members' Gram matrix, on sums of zero */
  double *gram;         /* a row for each member, a column for each candidate */
  double *coefficients; /* likewise: the candidate's regression on the members */
  double *variance;     /* d: what that regression leaves of each candidate */
  double *residual;     /* r: a candidate would get the weight r / d, and gain r^2 / d */
  const double **rows;  /* scratch */
  double *factors;
} tableau;

tableau tableau_create(const runtime *rt, const kernel *k, double ridge, size_t members,
                       size_t candidates);

/* Expects `points` and `place`, with b in `residual` and K's diagonal in `variance`. Only member
 * `first` is in afterwards, with the whole `mass`. */
void tableau_start(const runtime *rt, tableau *t, size_t members, size_t first, double mass);

/* Brings a member in, at its `place`. */
void tableau_add(const runtime *rt, tableau *t, size_t member);
/* It costs w^2 / H for that member, which must not be the only one. */
void tableau_remove(tableau *t, size_t member);

/* Whether all weights stay positive if the member, in or out, moves to that candidate. */
bool stays_positive(const tableau *t, size_t member, size_t candidate);

static inline double *member_row(const tableau *t, double *matrix, size_t member) {
  return matrix + member * whole_tiles(t->points.count);
}

/* 1 / H, or 0 for a member that is out. */
static inline double member_variance(const tableau *t, size_t member) {
  return t->in[member] ? 1 / t->inverse[member * t->members + member] : 0;
}

#endif
