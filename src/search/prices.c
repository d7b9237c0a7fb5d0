#include "search/prices.h"

#include <math.h>
#include <string.h>

#define FIRST_STEP 0.05
#define GROWTH 2.0
#define SHRINKAGE 0.45

prices prices_create(const runtime *rt, const price_plan *plan) {
  const size_t count = plan->slack.count;
  return (prices){plan,
                  ALLOCATE(rt, double, count),
                  ALLOCATE(rt, double, count),
                  ALLOCATE(rt, double, count),
                  ALLOCATE(rt, double, count),
                  ALLOCATE(rt, double, count)};
}

void prices_start(prices *p, const subset *s) {
  const size_t bytes = p->plan->slack.count * sizeof(double);
  memset(p->due, 0, bytes);
  memset(p->price, 0, bytes);
  memset(p->step, 0, bytes);
  double shares = 1e-200;
  for (size_t slot = 0; slot < s->points.count; slot++) {
    shares += p->plan->share[s->points.rows[slot]];
  }
  for (size_t slot = 0; slot < s->points.count; slot++) {
    const int row = s->points.rows[slot];
    add_terms(&p->plan->slack, row, p->plan->share[row] / shares * (double)s->size, p->due);
  }
}

/* A positive price should hold its total at `high`, a negative one at `low`. */
static double distance_from_bound(double total, double low, double high, double price) {
  if (total > high || price > 0) {
    return total - high;
  }
  return total < low || price < 0 ? total - low : 0;
}

/* The right price may be anything from a share of the spacing to n times the kernel's scale. So a
 * step grows while its sign stays, and shrinks when it turns. */
double prices_update(prices *p, subset *s, double spacing) {
  const limit_set *const a = &p->plan->slack;
  const double size = (double)s->size;
  for (size_t b = 0; b < a->count; b++) {
    p->totals[b] = -p->due[b];
    p->change[b] = 0;
  }
  for (size_t i = 0; i < s->size; i++) {
    add_terms(a, s->points.rows[s->members[i]], 1, p->totals);
  }
  double largest = 0;
  for (size_t b = 0; b < a->count; b++) {
    const double off =
        distance_from_bound(p->totals[b], size * a->low[b], size * a->high[b], p->price[b]);
    largest = fmax(largest, fabs(off));
    if (fabs(off) <= 0.5) {
      continue;
    }
    const double last = p->step[b];
    const double length =
        last == 0 ? FIRST_STEP * spacing : fabs(last) * (last * off > 0 ? GROWTH : SHRINKAGE);
    p->step[b] = copysign(fmin(length, 1e7 * spacing), off);
    const bool crosses = p->price[b] * (p->price[b] + p->step[b]) < 0 && a->low[b] < a->high[b];
    p->change[b] = crosses ? -p->price[b] : p->step[b];
    p->price[b] += p->change[b];
  }
  for (size_t slot = 0; slot < s->points.count; slot++) {
    s->cost[slot] += (float)price_of(a, s->points.rows[slot], p->change);
  }
  return largest;
}
