/* Limits as Lagrange multipliers: a price on each bound enters the candidates' costs, and follows
 * the subset's totals. That brings a block near its part of the bounds, not exactly within them. */
#ifndef MMDQUANT_PRICES_H
#define MMDQUANT_PRICES_H

#include "problem/limits.h"
#include "search/subset.h"

/* A block's part of a bound is its total under a fractional subset, plus the bound's distance from
 * that total for each of its picks. */
typedef struct {
  limit_set slack;     /* low and high are those distances */
  const double *share; /* of each row in the fractional subset */
} price_plan;

typedef struct {
  const price_plan *plan;
  double *due, *totals, *price, *step, *last_off, *change;
} prices;

prices prices_create(const runtime *rt, const price_plan *plan);
void prices_start(prices *p, const subset *s);

/* Moves the prices, from first steps in proportion to `spacing`, and with them the costs. Returns
 * the largest distance of a total from where its price should hold it. */
double prices_update(prices *p, subset *s, double spacing);

#endif
