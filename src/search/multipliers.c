#include "search/multipliers.h"

#include <math.h>
#include <string.h>

#define FIRST_STEP 0.06
/* Of a step, far from a bound, and as near to it as chance would bring a total. */
#define FAR_GROWTH 8
#define NEAR_GROWTH 2

/* Steering. A higher gain makes the totals swing, and each swing costs MMD. */
#define LEAST_GAIN 0.5
#define MOST_GAIN 2
#define LEAST_TEMPERATURE 0.01 /* in units of the spacing */
enum { MOST_STEERS = 12, LEAST_INTERVAL = 2 };

multipliers multipliers_create(const runtime *rt, const multiplier_plan *plan) {
  const size_t count = plan->slack.count;
  multipliers p = {
      .plan = plan, .local = ZEROS(rt, steering, count), .steered = ALLOCATE(rt, size_t, count)};
  double **const vectors[] = {&p.totals, &p.multiplier, &p.step,     &p.last_off,
                              &p.change, &p.shifts,     &p.responses};
  for (size_t v = 0; v < sizeof vectors / sizeof vectors[0]; v++) {
    *vectors[v] = ZEROS(rt, double, count);
  }
  return p;
}

static void add_members(multipliers *p, const subset *s, double sign) {
  for (size_t i = 0; i < s->size; i++) {
    add_terms(&p->plan->slack, s->points.rows[s->members[i]], sign, p->totals);
  }
}

static void add_costs(const multipliers *p, subset *s) {
  for (size_t slot = 0; slot < s->points.count; slot++) {
    s->cost[slot] += (float)multiplier_of(&p->plan->slack, s->points.rows[slot], p->change);
  }
}

void multipliers_start(multipliers *p, const subset *s) {
  const size_t bytes = p->plan->slack.count * sizeof(double);
  memset(p->totals, 0, bytes);
  memset(p->multiplier, 0, bytes);
  memset(p->step, 0, bytes);
  double shares = 1e-200;
  for (size_t slot = 0; slot < s->points.count; slot++) {
    shares += p->plan->share[s->points.rows[slot]];
  }
  for (size_t slot = 0; slot < s->points.count; slot++) {
    const int row = s->points.rows[slot];
    add_terms(&p->plan->slack, row, -p->plan->share[row] / shares * (double)s->size, p->totals);
  }
  add_members(p, s, 1);
  p->size = p->unvisited = s->size;
}

/* A positive multiplier should hold its total at `high`, a negative one at `low`. */
static double distance_from_bound(const multipliers *p, size_t b, double total, double multiplier) {
  const double low = (double)p->size * p->plan->slack.low[b];
  const double high = (double)p->size * p->plan->slack.high[b];
  if (total > high || multiplier > 0) {
    return total - high;
  }
  return total < low || multiplier < 0 ? total - low : 0;
}

/* Unless the bounds coincide, a multiplier stops at 0. */
static double allowed_step(const multipliers *p, size_t b, double multiplier, double step) {
  const limit_set *const a = &p->plan->slack;
  return multiplier * (multiplier + step) < 0 && a->low[b] < a->high[b] ? -multiplier : step;
}

void multipliers_enter(multipliers *p, const working_set *w, size_t passes) {
  if (!p) {
    return;
  }
  p->passes = 0;
  p->interval = max_size(LEAST_INTERVAL, passes / MOST_STEERS);
  const limit_set *const a = &p->plan->slack;
  const subset *const s = &w->part;
  size_t met = 0;
  for (size_t slot = 0; slot < s->points.count; slot++) {
    const size_t first = (size_t)s->points.rows[slot] * a->terms;
    for (size_t i = first; i < first + a->terms; i++) {
      steering *const own = p->local + a->bound[i];
      if (own->gain == 0) {
        own->gain = LEAST_GAIN;
        p->steered[met++] = (size_t)a->bound[i];
      }
      own->sum += a->coefficient[i];
      own->squares += a->coefficient[i] * a->coefficient[i];
    }
  }
  const double count = (double)s->points.count;
  const double later = 1 - fraction(s->size, p->unvisited);
  p->unvisited -= s->size;
  p->steered_count = 0;
  for (size_t i = 0; i < met; i++) {
    const size_t b = p->steered[i];
    steering *const own = p->local + b;
    own->variance = (double)s->size * (own->squares - own->sum * own->sum / count) / count;
    own->left = later * distance_from_bound(p, b, p->totals[b], p->multiplier[b]);
    if (own->variance > 1e-6) {
      p->steered[p->steered_count++] = b;
    } else {
      *own = (steering){0};
    }
  }
  add_members(p, s, -1);
}

/* Under the Boltzmann law a total falls with its multiplier at the rate variance / temperature, if
 * nothing else holds it. So that is a Newton step, whose gain grows while it falls short. */
bool multipliers_steer(multipliers *p, working_set *w, double temperature) {
  if (!p || (p->passes++ % p->interval > 0 && temperature > 0)) {
    return false;
  }
  const double scale = fmax(temperature, LEAST_TEMPERATURE * w->spacing);
  bool changed = false;
  add_members(p, &w->part, 1);
  for (size_t i = 0; i < p->steered_count; i++) {
    const size_t b = p->steered[i];
    steering *const own = p->local + b;
    const double multiplier = p->multiplier[b] + own->shift;
    const double distance = distance_from_bound(p, b, p->totals[b] - own->left, multiplier);
    const double off = fabs(distance) > 0.5 ? distance : 0;
    own->gain = off * own->last_off > 0 ? fmin(1.5 * own->gain, MOST_GAIN)
                                        : fmax(own->gain / 2, LEAST_GAIN);
    own->last_off = off;
    p->change[b] = allowed_step(p, b, multiplier, own->gain * scale * off / fmax(own->variance, 1));
    own->shift += p->change[b];
    changed |= p->change[b] != 0;
  }
  add_members(p, &w->part, -1);
  if (changed) {
    add_costs(p, &w->part);
  }
  return changed;
}

void multipliers_leave(multipliers *p, const working_set *w) {
  if (!p) {
    return;
  }
  add_members(p, &w->part, 1);
  for (size_t i = 0; i < p->steered_count; i++) {
    const size_t b = p->steered[i];
    const double response = w->spacing > 0 ? p->local[b].variance / w->spacing : 0;
    p->shifts[b] += response * p->local[b].shift;
    p->responses[b] += response;
    p->local[b] = (steering){0};
    p->change[b] = 0;
  }
}

/* The right multiplier may be anything from a small share of the spacing to n times the kernel's
 * scale. So steps start small, and go on by the secant method with a bound on their growth. */
static double step_length(const multipliers *p, size_t b, double off, double first) {
  if (p->step[b] == 0) {
    return first;
  }
  const double growth = off * off > (double)p->size ? FAR_GROWTH : NEAR_GROWTH;
  const double gained = (p->last_off[b] - off) * copysign(1, p->step[b]);
  return fabs(p->step[b]) * fabs(off) /
         fmax(gained, fabs(p->last_off[b]) / growth + fmax(0, fabs(off) - fabs(p->last_off[b])));
}

double multipliers_update(multipliers *p, subset *s, double spacing) {
  const size_t count = p->plan->slack.count;
  const double size = (double)s->size;
  double largest = 0;
  for (size_t b = 0; b < count; b++) {
    const double off = distance_from_bound(p, b, p->totals[b], p->multiplier[b]);
    /* A dear bound is dear to miss: the last stage cannot move many rows to meet it, and takes up
     * no slack at all. */
    const bool slack = off * p->multiplier[b] < 0 && p->plan->slack.low[b] < p->plan->slack.high[b];
    const double miss = fabs(off) * (1 + fmin(fabs(p->multiplier[b]) / spacing, slack ? 4 : 2));
    largest = fmax(largest, miss);
    double step = p->responses[b] > 0 ? p->shifts[b] / p->responses[b] : 0;
    if (fabs(off) > 0.5 && miss > 0.5 + 0.2 * sqrt(size)) {
      const double slope = p->responses[b] > 0 ? p->responses[b] : size / spacing;
      const double first = fmax(FIRST_STEP * fabs(off) / slope, step * copysign(1, off));
      step = p->step[b] = copysign(fmin(step_length(p, b, off, first), 1e7 * spacing), off);
      p->last_off[b] = off;
    } else {
      p->step[b] = 0;
    }
    p->change[b] = allowed_step(p, b, p->multiplier[b], step);
    p->multiplier[b] += p->change[b];
    p->shifts[b] = p->responses[b] = 0;
  }
  add_costs(p, s);
  memset(p->change, 0, count * sizeof(double));
  p->unvisited = s->size;
  return largest;
}
