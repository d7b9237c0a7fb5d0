/* Which whole groups to take. Among the choices x, of 0 or 1 for each group, with as many rows as
 * the start has, the strata must come as near their bounds as they can. Then comes the value
 *
 *   1/2 (x - share)' gram (x - share) + pull' (x - share).
 */
#ifndef MMDQUANT_GROUP_SEARCH_H
#define MMDQUANT_GROUP_SEARCH_H

#include "base/rng.h"
#include "base/runtime.h"

typedef struct {
  size_t count, strata;
  const double *gram, *pull, *sizes;
  const double *share;              /* a fractional choice, with as many rows as the start */
  const double *cells;              /* group g has cells[s + g * strata] rows in stratum s */
  const double *quota, *low, *high; /* the rows due to each stratum, and those that will do */
} group_problem;

/* `taken` holds the start, and then a choice that is no worse. `work` is how many exchanges to
 * weigh; if there are no more choices than that, all are tried. */
void group_search(const runtime *rt, const group_problem *p, double work, rng *stream, int *taken);

#endif
