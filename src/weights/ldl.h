/* The factors L D L' of a positive definite matrix that gains and loses rows. */
#ifndef MMDQUANT_LDL_H
#define MMDQUANT_LDL_H

#include "base/runtime.h"

typedef struct {
  size_t size, room, stride;
  double *lower; /* by columns; D stands on the diagonal, where L has ones */
} ldl;

/* Makes room for that many rows, and keeps the factors. */
void ldl_reserve(const runtime *rt, ldl *f, size_t room);

/* Replaces a new row of the matrix, up to its `diagonal`, by that row of L. Returns its pivot. */
double ldl_border(const ldl *f, double *row, double diagonal);
void ldl_append(ldl *f, const double *row, double pivot);

/* Variable `index` becomes zero. With `balancing`, the first variable becomes minus the sum of the
 * others instead. */
void ldl_remove(ldl *f, size_t index, bool balancing, double *scratch);

/* In place: the solution with the whole matrix, and with L' alone. */
void ldl_solve(const ldl *f, double *values);
void ldl_backward(const ldl *f, double *values);

#endif
