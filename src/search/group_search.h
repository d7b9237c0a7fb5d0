/* Which whole groups to take. Among the choices x, of 0 or 1 for each group, with as many rows as
 * the start has, the totals A x must come as near their bounds as they can. Then comes the value
 *
 *   1/2 (x - share)' gram (x - share) + linear_term' (x - share).
 */
#ifndef MMDQUANT_GROUP_SEARCH_H
#define MMDQUANT_GROUP_SEARCH_H

#include "base/rng.h"
#include "search/schedule.h"
#include "simd/simd.h"

typedef struct {
  size_t bound;
  double coefficient;
} term;

typedef struct {
  size_t count;
  const double *gram, *linear_term, *sizes;
  const double *share; /* a fractional choice, with as many rows as the start */
  /* Group g has the terms of A from first[g] to first[g + 1], each in another bound. */
  const term *terms;
  const size_t *first;
  size_t bounds;
  const double *low, *high, *totals; /* the last are those of the start */
} group_problem;

typedef struct {
  double work;      /* exchanges to weigh; if there are few enough choices, all are tried */
  schedule cooling; /* in units of the typical distance between groups */
  /* The first weight of a bound, in the same units, beyond that which all have. It grows while the
   * bound is broken and falls while it is kept. */
  double stiffness;
  /* If this is above 0, the start is good but for its bounds, and is first forced towards them. An
   * exchange may then cost this much, in the same units, for each unit that it gains, beyond what
   * the bounds cost already. If that gains but falls short, the search ends there, so that the
   * caller can offer other groups. */
  double most_price;
} group_effort;

/* `taken` holds the start, and then a choice that is no worse. */
void group_search(const runtime *rt, const group_problem *p, const group_effort *effort,
                  rng *stream, int *taken);

#endif
