/* Where a table has far more rows than n, an even sample of it serves as well, both as the target
 * and as the candidates. */
#ifndef MMDQUANT_PRESAMPLE_H
#define MMDQUANT_PRESAMPLE_H

#include "base/rng.h"
#include "problem/problem.h"

/* Keeps about `size` rows, at least 4 n, among them the fixed rows and enough candidates for every
 * stratum. `weights`, which has a 0 for each row, becomes the sample's own target. */
measure presample(const runtime *rt, const subset_problem *p, size_t size, rng stream,
                  double *weights);

#endif
