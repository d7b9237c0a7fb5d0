/* Which whole groups to take. Among the choices x, of 0 or 1 for each group, with as many rows as
 * the start has, the strata must come as near their bounds as they can. Then comes the value
 *
 *   1/2 (x - share)' gram (x - share) + linear_term' (x - share).
 */
#ifndef MMDQUANT_GROUP_SEARCH_H
#define MMDQUANT_GROUP_SEARCH_H

#include "base/rng.h"
#include "search/schedule.h"
#include "simd/simd.h"

typedef struct {
  size_t count, strata;
  const double *gram, *linear_term, *sizes;
  const double *share; /* a fractional choice, with as many rows as the start */
  const double *cells; /* group g has cells[s + g * strata] rows in stratum s */
  const double *quota; /* the rows due to each stratum; rounded up or down will do */
} group_problem;

/* `taken` holds the start, and then a choice that is no worse. `work` is how many exchanges to
 * weigh; if there are no more choices than that, all are tried. Temperatures are in units of the
 * typical distance between groups. */
void group_search(const runtime *rt, const group_problem *p, double work, schedule cooling,
                  rng *stream, int *taken);

#endif
