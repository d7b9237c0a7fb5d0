/* Where a table has far more rows than n, an even sample of it serves as well, both as the target
 * and as the candidates. */
#ifndef MMDQUANT_PRESAMPLE_H
#define MMDQUANT_PRESAMPLE_H

#include "base/rng.h"
#include "problem/problem.h"

/* Keeps about `size` rows, at least 4 n, among them the fixed rows and enough candidates for every
 * stratum. Their weights in the result are their chances. If `demand` is not NULL, about as many
 * candidates are kept in proportion to it. */
measure presample(const runtime *rt, const subset_problem *p, size_t size, const double *demand,
                  rng stream);

#endif
