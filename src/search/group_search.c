#include "search/group_search.h"

#include "base/sort.h"

#include <string.h>

enum {
  NOISE = 256,
  POLL_EVERY = 4096,
  ADD_EVERY = 8,
  FORCING_SWEEPS = 64,
  CYCLE_SWEEPS = 24,
  MOST_ENUMERATED = 40
};

/* A total this near a bound keeps it. */
#define ROUNDING 1e-10
/* It bars any wrong size, and is a power of two so that its terms cancel exactly at the right one.
 */
#define EXACT_WEIGHT 0x1p500

/* One more group, which is empty, comes last: an exchange with it adds or drops a group. */
typedef struct {
  const group_problem *p;
  size_t side;
  double *matrix, *half_diagonal, *gradient; /* of the value */
  double *sizes, *totals;
  double value, surplus; /* relative to the start */
  double excess;         /* the sum of the totals' squared distances from their bounds */
  int *taken, *best;
  double best_value, best_excess;
} walk;

static double *row_of(const walk *w, size_t group) {
  return w->matrix + group * w->side;
}

static inline double change(const walk *w, size_t out, size_t in) {
  return (w->half_diagonal[out] - w->gradient[out]) + (w->half_diagonal[in] + w->gradient[in]) -
         row_of(w, out)[in];
}

/* Centring changes nothing at the right size, and leaves no reward for a wrong one. */
static void centre_objective(const runtime *rt, walk *w) {
  const group_problem *const p = w->p;
  const double squares = simd->dot(p->sizes, p->sizes, p->count);
  double *const mean = ALLOCATE(rt, double, p->count);
  for (size_t g = 0; g < p->count; g++) {
    mean[g] = simd->dot(p->gram + g * p->count, p->sizes, p->count) / squares;
  }
  add_scaled(mean, -simd->dot(mean, p->sizes, p->count) / squares / 2, p->sizes, p->count);
  add_scaled(w->gradient, 1, p->linear_term, p->count);
  add_scaled(w->gradient, -simd->dot(p->linear_term, p->sizes, p->count) / squares, p->sizes,
             p->count);
  for (size_t g = 0; g < p->count; g++) {
    const double *const terms[] = {p->gram + g * p->count, mean, p->sizes};
    const double factors[] = {1, -p->sizes[g], -mean[g]};
    simd->combine(row_of(w, g), terms, factors, 3, p->count);
    add_scaled(w->gradient, w->taken[g] - p->share[g], row_of(w, g), p->count);
    w->half_diagonal[g] = row_of(w, g)[g] / 2;
  }
}

static inline double violation(const group_problem *p, size_t bound, double total) {
  const double over = total - p->high[bound];
  const double under = p->low[bound] - total;
  const double worse = over > under ? over : under;
  return worse > ROUNDING ? worse : 0;
}

/* Rounded up to a multiple of 2^-16, so that sums of these are exact. */
static double squared_violation(const walk *w, size_t bound) {
  const double distance = violation(w->p, bound, w->totals[bound]);
  return distance > 0 ? ceil(distance * distance * 0x1p16) * 0x1p-16 : 0;
}

static void move_totals(walk *w, size_t group, double sign) {
  for (size_t i = w->p->first[group]; i < w->p->first[group + 1]; i++) {
    const term t = w->p->terms[i];
    w->excess -= squared_violation(w, t.bound);
    w->totals[t.bound] += sign * t.coefficient;
    w->excess += squared_violation(w, t.bound);
  }
}

static void exchange(walk *w, size_t out, size_t in) {
  static const double signs[] = {-1, 1};
  const double *const rows[] = {row_of(w, out), row_of(w, in)};
  w->value += change(w, out, in);
  w->surplus += w->sizes[in] - w->sizes[out];
  simd->combine(w->gradient, rows, signs, 2, w->side);
  move_totals(w, out, -1);
  move_totals(w, in, 1);
  w->taken[out] = 0;
  w->taken[in] = 1;
}

/* Keeps the choice one exchange away, if it is the best so far. It must have the right size. */
static void consider(walk *w, size_t out, size_t in) {
  const double value = w->value + change(w, out, in);
  if (w->best_excess == 0 && value >= w->best_value) {
    return;
  }
  move_totals(w, out, -1);
  move_totals(w, in, 1);
  if (w->excess < w->best_excess || (w->excess == w->best_excess && value < w->best_value)) {
    w->best_excess = w->excess;
    w->best_value = value;
    for (size_t g = 0; g < w->p->count; g++) {
      w->best[g] = (w->taken[g] && g != out) || g == in;
    }
  }
  move_totals(w, in, -1);
  move_totals(w, out, 1);
}

static walk walk_create(const runtime *rt, const group_problem *p, int *taken) {
  const size_t side = p->count + 1;
  walk w = {.p = p,
            .side = side,
            .matrix = ZEROS(rt, double, (side * side) + WIDTH),
            .half_diagonal = ZEROS(rt, double, side),
            .gradient = ZEROS(rt, double, side + WIDTH),
            .sizes = ZEROS(rt, double, side),
            .totals = ALLOCATE(rt, double, p->bounds),
            .taken = ZEROS(rt, int, side),
            .best = taken};
  memcpy(w.sizes, p->sizes, p->count * sizeof(double));
  memcpy(w.taken, taken, p->count * sizeof(int));
  for (size_t b = 0; b < p->bounds; b++) {
    w.totals[b] = p->totals[b];
    w.excess += squared_violation(&w, b);
  }
  w.best_excess = w.excess;
  centre_objective(rt, &w);
  return w;
}

/* Tries every way to complete the size from group `from` on, where `left` rows remain. False if
 * that takes more than `steps` additions. */
static bool enumerate(const runtime *rt, walk *w, size_t from, double left, size_t *steps) {
  const size_t empty = w->p->count;
  bool complete = true;
  for (size_t g = from; complete && g < empty && left >= -w->surplus; g++) {
    left -= w->sizes[g];
    if (w->surplus + w->sizes[g] == 0) {
      consider(w, empty, g);
    } else if (w->surplus + w->sizes[g] < 0) {
      if (--*steps % POLL_EVERY == 0) {
        runtime_poll(rt, 200.0 * POLL_EVERY);
      }
      exchange(w, empty, g);
      complete = *steps > 0 && enumerate(rt, w, g + 1, left, steps);
      exchange(w, g, empty);
    }
  }
  return complete;
}

/* It leaves the walk at the best choice. */
static bool try_all(const runtime *rt, walk *w, size_t steps) {
  const size_t empty = w->p->count;
  double rows = 0;
  for (size_t g = 0; g < empty; g++) {
    rows += w->sizes[g];
    exchange(w, w->taken[g] ? g : empty, empty);
  }
  const bool complete = enumerate(rt, w, 0, rows, &steps);
  for (size_t g = 0; g < empty; g++) {
    exchange(w, empty, w->best[g] ? g : empty);
  }
  return complete;
}

typedef struct {
  size_t *members, n_taken; /* the groups that are taken */
  double *entry;            /* half the diagonal, or BARRED for a group that cannot come in */
  double *ones, *squares;   /* of the sizes */
  double *scratch;
  double temperature, bound_weight, size_weight;
  double penalty;    /* of the bounds that are broken now */
  double *stiffness; /* of each bound, then of the size */
  bool resizes;      /* whether groups are added and dropped, which those of one size never need */
  const double *noise;
} annealing_state;

/* The penalty has a slope at a bound, so that a large weight keeps it exactly. */
static inline double penalty_of(const walk *w, const annealing_state *s, size_t bound,
                                double total) {
  const double distance = violation(w->p, bound, total);
  return distance * (s->bound_weight * (1 + distance) / 2 + s->stiffness[bound]);
}

static inline double penalty_change(const walk *w, const annealing_state *s, size_t group,
                                    double sign) {
  double sum = 0;
  for (size_t i = w->p->first[group]; i < w->p->first[group + 1]; i++) {
    const term t = w->p->terms[i];
    const double total = w->totals[t.bound];
    sum +=
        penalty_of(w, s, t.bound, total + sign * t.coefficient) - penalty_of(w, s, t.bound, total);
  }
  return sum;
}

/* The least, over successors to `out`, of their change in value, plus `weight` times the squared
 * surplus that they leave, less `temperature` times their noise. For `lanes`, see simd.h. */
static double lowest_cost(const walk *w, const annealing_state *s, size_t out, double weight,
                          double temperature, double *lanes) {
  const double *terms[] = {w->gradient, s->entry, row_of(w, out), s->noise};
  if (s->resizes && weight > 0) {
    const double surplus = w->surplus - w->sizes[out];
    const double *const powers[] = {s->ones, w->sizes, s->squares, s->entry};
    const double factors[] = {weight * surplus * surplus, 2 * weight * surplus, weight, 1};
    memset(s->scratch, 0, w->side * sizeof(double));
    simd->combine(s->scratch, powers, factors, 4, w->side);
    terms[1] = s->scratch;
  }
  return simd->lowest(terms, temperature, w->gradient[out] - w->half_diagonal[out], 0, w->side,
                      lanes);
}

typedef struct {
  size_t group;
  double cost, penalty;
} successor;

/* The successor to `out` whose cost is lowest, if that is below the one in `best`. It is what
 * lowest_cost() weighs, plus the whole penalty. That is at least 0, so most lanes are ruled out
 * before it is known. The totals lack `out`, and have the penalty `dropped`. */
static successor best_successor(const walk *w, const annealing_state *s, size_t out, double weight,
                                double temperature, double dropped, successor best) {
  ALIGNED double lanes[WIDTH];
  lowest_cost(w, s, out, weight, temperature, lanes);
  size_t first = 0;
  for (size_t lane = 1; lane < WIDTH; lane++) {
    first = lanes[lane] < lanes[first] ? lane : first;
  }
  for (size_t i = 0; i < WIDTH && lanes[first] < best.cost; i++) {
    const size_t lane = (first + i) % WIDTH;
    /* Without bounds, only the group that the tag names can win. */
    const size_t from = w->p->bounds > 0 ? lane : tag_of(lanes[lane]);
    const size_t end = w->p->bounds > 0 ? w->side : min_size(from + 1, w->side);
    for (size_t in = from; in < end && lanes[lane] < best.cost; in += WIDTH) {
      const double left = w->surplus - w->sizes[out] + w->sizes[in];
      const double cost = change(w, out, in) + weight * left * left - temperature * s->noise[in];
      if (cost < best.cost && s->entry[in] < BARRED) {
        const double penalty = dropped + penalty_change(w, s, in, 1);
        best = cost + penalty < best.cost ? (successor){in, cost + penalty, penalty} : best;
      }
    }
  }
  return best;
}

/* Draws a successor to the member at place `from`, which may be itself. Past the last member, that
 * adds a group. The walk may stray from the right size, so it also looks at the best successor that
 * would restore it. */
static void redraw(walk *w, annealing_state *s, size_t from) {
  const size_t empty = w->p->count;
  const size_t out = from < s->n_taken ? s->members[from] : empty;
  const double size_weight = s->size_weight + s->stiffness[w->p->bounds];
  const double dropped = s->penalty + penalty_change(w, s, out, -1);
  const double staying = size_weight * w->surplus * w->surplus - s->temperature * s->noise[out];
  const double record = w->best_excess == 0 ? w->best_value - w->value : EXACT_WEIGHT / 2;
  s->entry[empty] = s->resizes && out != empty ? 0 : BARRED;
  move_totals(w, out, -1);
  const successor drawn = best_successor(w, s, out, size_weight, s->temperature, dropped,
                                         (successor){out, s->penalty + staying, s->penalty});
  successor exact = {out, record, 0};
  if (lowest_cost(w, s, out, 0, 0, NULL) < record) {
    exact = best_successor(w, s, out, EXACT_WEIGHT, 0, dropped, exact);
  }
  move_totals(w, out, 1);
  if (exact.group != out) {
    consider(w, out, exact.group);
  }
  if (drawn.group == out) {
    return;
  }
  exchange(w, out, drawn.group);
  s->penalty = drawn.penalty;
  s->entry[out] = w->half_diagonal[out];
  s->entry[drawn.group] = BARRED;
  s->n_taken += out == empty;
  s->members[from] = drawn.group == empty ? s->members[--s->n_taken] : drawn.group;
}

/* Half the squared distance from a row's group to the nearest that is no copy: a geometric mean. */
static double typical_gap(const walk *w) {
  double logs = 0;
  double rows = 0;
  for (size_t g = 0; g + 1 < w->side; g += 1 + w->side / 64) {
    double nearest = INFINITY;
    for (size_t h = 0; h < w->side; h++) {
      const double gap = w->half_diagonal[g] + w->half_diagonal[h] - row_of(w, g)[h];
      nearest = gap > 1e-9 * fabs(w->half_diagonal[g]) && gap < nearest ? gap : nearest;
    }
    logs += isfinite(nearest) ? w->sizes[g] * log(nearest) : 0;
    rows += isfinite(nearest) ? w->sizes[g] : 0;
  }
  return rows > 0 ? exp(logs / rows) : 1;
}

static void adapt_stiffness(const walk *w, annealing_state *s, double first) {
  for (size_t b = 0; b <= w->p->bounds; b++) {
    const bool broken = b < w->p->bounds ? violation(w->p, b, w->totals[b]) > 0 : w->surplus != 0;
    s->stiffness[b] = fmin(fmax(s->stiffness[b] * (broken ? 2 : 0.5), 0.01 * first), 1e9 * first);
  }
}

static annealing_state annealing_create(const runtime *rt, const walk *w, double stiffness) {
  annealing_state s = {.members = ALLOCATE(rt, size_t, w->side),
                       .entry = ZEROS(rt, double, w->side + WIDTH),
                       .ones = ALLOCATE(rt, double, w->side),
                       .squares = ALLOCATE(rt, double, w->side),
                       .scratch = ZEROS(rt, double, w->side + WIDTH),
                       .stiffness = ALLOCATE(rt, double, w->p->bounds + 1)};
  for (size_t g = 0; g < w->side; g++) {
    const bool taken = g < w->p->count && w->taken[g];
    s.resizes |= g < w->p->count && w->sizes[g] != w->sizes[0];
    s.entry[g] = taken ? BARRED : w->half_diagonal[g];
    s.ones[g] = 1;
    s.squares[g] = w->sizes[g] * w->sizes[g];
    if (taken) {
      s.members[s.n_taken++] = g;
    }
  }
  for (size_t b = 0; b <= w->p->bounds; b++) {
    s.stiffness[b] = stiffness;
  }
  return s;
}

/* What each group adds to the totals that are too high, less those that are too low. An exchange
 * cannot bring the totals nearer to their bounds than by the difference of two of these. */
static void set_pressures(const walk *w, double *pressure) {
  const group_problem *const p = w->p;
  for (size_t g = 0; g < p->count; g++) {
    pressure[g] = 0;
    for (const term *t = p->terms + p->first[g]; t < p->terms + p->first[g + 1]; t++) {
      if (violation(p, t->bound, w->totals[t->bound]) > 0) {
        pressure[g] += w->totals[t->bound] > p->high[t->bound] ? t->coefficient : -t->coefficient;
      }
    }
  }
}

static double violation_change(const walk *w, size_t group, double sign) {
  const group_problem *const p = w->p;
  double sum = 0;
  for (const term *t = p->terms + p->first[group]; t < p->terms + p->first[group + 1]; t++) {
    const double total = w->totals[t->bound];
    sum += violation(p, t->bound, total + sign * t->coefficient) - violation(p, t->bound, total);
  }
  return sum;
}

/* Of the successors to `out` of its own size that bring the totals nearer to their bounds, the one
 * with the least change in value for each unit of that. Its cost is infinite if there is none. */
static successor cheapest_relief(walk *w, size_t out, const double *pressure) {
  successor best = {out, INFINITY, 0};
  const double dropped = violation_change(w, out, -1);
  move_totals(w, out, -1);
  for (size_t in = 0; in < w->p->count; in++) {
    const double most = pressure[out] - pressure[in];
    const double value = change(w, out, in);
    if (most > 0 && !w->taken[in] && w->sizes[in] == w->sizes[out] &&
        (value < 0 || value < best.cost * most)) {
      const double relief = -dropped - violation_change(w, in, 1);
      if (relief > ROUNDING && value < best.cost * relief) {
        best = (successor){in, value / relief, 0};
      }
    }
  }
  move_totals(w, out, 1);
  return best;
}

/* The most that a member's exchange would gain for each unit by which it broke the bounds further:
 * the median over members, since a few may gain for other reasons. */
static double present_price(const runtime *rt, const walk *w, const double *pressure) {
  const size_t count = w->p->count;
  keyed *const prices = ALLOCATE(rt, keyed, 2 * count);
  size_t members = 0;
  for (size_t out = 0; out < count; out++) {
    double price = -1;
    for (size_t in = 0; w->taken[out] && in < count; in++) {
      const double further = pressure[in] - pressure[out];
      if (further >= 0.5 && !w->taken[in]) {
        price = fmax(price, fmax(-change(w, out, in) / further, 0));
      }
    }
    prices[members] = (keyed){price, out};
    members += price >= 0;
  }
  sort_decreasing(prices, members, prices + count);
  return members > 0 ? prices[members / 2].key : 0;
}

/* Makes exchanges that bring relief, the cheap ones first: each sweep pays up to a price, which at
 * least doubles. Returns the last price, which is near the multiplier of the bound that was met
 * last. */
static double force_bounds(const runtime *rt, walk *w, double first_price, double most_price) {
  const size_t count = w->p->count;
  double *const pressure = ALLOCATE(rt, double, count);
  set_pressures(w, pressure);
  const double most = most_price + 2 * present_price(rt, w, pressure);
  double price = 0;
  double next = first_price;
  for (size_t sweep = 0; sweep < FORCING_SWEEPS && w->excess > 0 && price < most && isfinite(next);
       sweep++) {
    price = fmin(next, most);
    next = INFINITY;
    for (size_t out = 0; out < count && w->excess > 0; out++) {
      if (!w->taken[out]) {
        continue;
      }
      const successor found = cheapest_relief(w, out, pressure);
      next = fmin(next, 2 * fmax(found.cost, price));
      if (found.cost <= price) {
        consider(w, out, found.group);
        exchange(w, out, found.group);
        set_pressures(w, pressure);
      }
    }
    runtime_poll(rt, 2 * (double)(count * count));
  }
  return price;
}

/* While the temperature falls, the weight of the bounds rises several times from one that lets
 * unequal groups trade places to one that outweighs the value. */
static void anneal(const runtime *rt, walk *w, const group_effort *effort, double gap, double price,
                   rng *stream) {
  const size_t count = w->p->count;
  double *const noise = ALLOCATE(rt, double, w->side + WIDTH + NOISE);
  for (size_t i = 0; i < w->side + WIDTH + NOISE; i++) {
    noise[i] = rng_gumbel(stream);
  }
  const double loose = effort->cooling.hot * (double)count / simd->dot(w->sizes, w->sizes, count);
  annealing_state s = annealing_create(rt, w, price);
  if (!s.resizes && s.n_taken == 0) {
    return;
  }
  const size_t sweep = s.n_taken + ADD_EVERY;
  const size_t sweeps = 8 + (size_t)(effort->work / (double)(sweep * (count - s.n_taken + 16)));
  const size_t cycle = ceil_div(sweeps, ceil_div(sweeps, CYCLE_SWEEPS));
  for (size_t done = 0; done < sweeps; done++) {
    const double phase = 1 - fraction((sweeps - 1 - done) % cycle, cycle);
    s.temperature = gap * temperature_at(effort->cooling, fraction(done + 1, sweeps));
    s.bound_weight = gap * loose * pow(10 / loose, phase);
    s.size_weight = s.bound_weight * (0.5 + 4 * pow(phase, 8));
    s.penalty = 0;
    for (size_t b = 0; b < w->p->bounds; b++) {
      s.penalty += penalty_of(w, &s, b, w->totals[b]);
    }
    for (size_t step = 0; step < sweep; step++) {
      s.noise = noise + rng_below(stream, NOISE);
      const bool adding = s.resizes && (s.n_taken == 0 || step % ADD_EVERY == 0);
      redraw(w, &s, adding ? s.n_taken : rng_below(stream, s.n_taken));
    }
    adapt_stiffness(w, &s, gap * effort->stiffness);
    runtime_poll(rt, 3 * (double)(sweep * count));
  }
}

void group_search(const runtime *rt, const group_problem *p, const group_effort *effort,
                  rng *stream, int *taken) {
  walk w = walk_create(rt, p, taken);
  if (p->count <= MOST_ENUMERATED && try_all(rt, &w, (1U << 14U) + (size_t)(effort->work / 64))) {
    return;
  }
  const double gap = typical_gap(&w);
  const double excess = w.best_excess;
  double price = gap * effort->stiffness;
  if (effort->most_price > 0 && excess > 0) {
    price = force_bounds(rt, &w, price, gap * effort->most_price);
  }
  if (w.best_excess == 0 || w.best_excess == excess) {
    anneal(rt, &w, effort, gap, price, stream);
  }
}
