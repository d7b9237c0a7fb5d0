/* Where a table has far more rows than seats, an even sample of it serves as well, both as the
 * target and as the candidates. */
#ifndef MMDQUANT_PRESAMPLE_H
#define MMDQUANT_PRESAMPLE_H

#include "problem/problem.h"
#include "base/rng.h"

typedef struct {
  kernel k;
  request asked; /* the same request, on the sample */
  int *rows;     /* in the table */
} presample;

/* Keeps about `size` rows, at least 4 n, among them the fixed rows and enough candidates for every
 * stratum. */
const presample *presample_rows(const runtime *rt, const request *r, size_t size, rng stream);

#endif
