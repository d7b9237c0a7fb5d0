/* Limits as Lagrange multipliers: one for each bound enters the candidates' costs, and follows
 * the subset's totals. A sweep is too long to wait for that, so each working set also shifts them
 * for itself between its passes. That brings a block near its part of the bounds, not exactly
 * within them. */
#ifndef MMDQUANT_MULTIPLIERS_H
#define MMDQUANT_MULTIPLIERS_H

#include "problem/limits.h"
#include "search/working_set.h"

/* A block's part of a bound is its total under a fractional subset, plus the bound's distance from
 * that total for each of its picks. */
typedef struct {
  limit_set slack;     /* low and high are those distances */
  const double *share; /* of each row in the fractional subset */
} multiplier_plan;

/* A bound, as the present working set sees it. */
typedef struct {
  double sum, squares, variance; /* of the coefficients: of its candidates, and then of its total */
  double left;                   /* the distance from the bound that it leaves to later sets */
  double shift, gain, last_off;
} steering;

typedef struct {
  const multiplier_plan *plan;
  double *totals; /* less those of the fractional subset */
  double *multiplier, *step, *last_off;
  double *change; /* scratch, kept at 0 */
  /* Sums over a sweep's working sets: of variance / spacing, and of their shifts times that. */
  double *responses, *shifts;
  steering *local;
  size_t *steered, steered_count; /* the bounds whose totals the working set can alter */
  size_t passes, interval;        /* over the working set: so far, and from one shift to the next */
  size_t size, unvisited;         /* members: all, and those that this sweep has yet to visit */
} multipliers;

multipliers multipliers_create(const runtime *rt, const multiplier_plan *plan);
void multipliers_start(multipliers *p, const subset *s);

/* These three go before the passes over a working set, between them and after them. They do
 * nothing if `p` is NULL. The second returns whether it changed the costs. */
void multipliers_enter(multipliers *p, const working_set *w, size_t passes);
bool multipliers_steer(multipliers *p, working_set *w, double temperature);
void multipliers_leave(multipliers *p, const working_set *w);

/* After a sweep, moves the multipliers, from first steps in proportion to `spacing`, and with them
 * the costs. Returns the largest distance of a total from where its multiplier should hold it,
 * where a dear bound's counts several times. */
double multipliers_update(multipliers *p, subset *s, double spacing);

#endif
