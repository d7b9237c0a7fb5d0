#include "search/group_search.h"

#include <string.h>

enum { NOISE = 256, POLL_EVERY = 4096, ADD_EVERY = 8, CYCLE_SWEEPS = 24, MOST_ENUMERATED = 40 };

/* A total this near a bound keeps it. */
#define ROUNDING 1e-10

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
            .matrix = ZEROS(rt, double, (side * side)),
            .half_diagonal = ZEROS(rt, double, side),
            .gradient = ZEROS(rt, double, side),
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
  size_t *order, n_taken; /* the first n_taken groups of the order are taken */
  double temperature, bound_weight, size_weight;
  double *stiffness; /* of each bound, then of the size */
  bool resizes;      /* whether groups are added and dropped, which those of one size never need */
  const double *noise;
} annealing_state;

/* The penalty has a slope at a bound, so that a large weight keeps it exactly. */
static inline double penalty_change(const walk *w, const annealing_state *s, size_t group,
                                    double sign) {
  double sum = 0;
  for (size_t i = w->p->first[group]; i < w->p->first[group + 1]; i++) {
    const term t = w->p->terms[i];
    const double before = violation(w->p, t.bound, w->totals[t.bound]);
    const double after = violation(w->p, t.bound, w->totals[t.bound] + sign * t.coefficient);
    sum += (after - before) * (s->bound_weight * (1 + after + before) / 2 + s->stiffness[t.bound]);
  }
  return sum;
}

static void swap_places(size_t *order, size_t a, size_t b) {
  const size_t group = order[a];
  order[a] = order[b];
  order[b] = group;
}

/* Draws a successor to the group at place `from`, which may be itself. The walk may stray from the
 * right size, so it also looks at the best successor that would restore it. */
static void redraw(walk *w, annealing_state *s, size_t from) {
  const size_t empty = w->p->count;
  const size_t out = s->order[from];
  const double surplus = w->surplus - w->sizes[out];
  const double size_weight = s->size_weight + s->stiffness[w->p->bounds];
  const double dropped = penalty_change(w, s, out, -1);
  double least = size_weight * w->surplus * w->surplus - s->temperature * s->noise[from];
  double least_exact = INFINITY;
  size_t drawn = from;
  size_t exact = from;
  move_totals(w, out, -1);
  for (size_t to = s->n_taken; to < empty + (s->resizes && out != empty); to++) {
    const size_t in = s->order[to];
    const double left = surplus + w->sizes[in];
    const double cost = change(w, out, in) + dropped + penalty_change(w, s, in, 1);
    const double noisy = cost + size_weight * left * left - s->temperature * s->noise[to];
    if (noisy < least) {
      least = noisy;
      drawn = to;
    }
    if (cost < least_exact && left == 0) {
      least_exact = cost;
      exact = to;
    }
  }
  move_totals(w, out, 1);
  if (exact != from) {
    consider(w, out, s->order[exact]);
  }
  if (drawn == from) {
    return;
  }
  exchange(w, out, s->order[drawn]);
  if (out == empty) {
    swap_places(s->order, drawn, s->n_taken++);
  } else {
    swap_places(s->order, from, drawn == empty ? --s->n_taken : drawn);
  }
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
  annealing_state s = {.order = ALLOCATE(rt, size_t, w->side),
                       .stiffness = ALLOCATE(rt, double, w->p->bounds + 1)};
  for (size_t g = 0; g < w->side; g++) {
    s.order[g] = g;
    s.resizes |= g < w->p->count && w->sizes[g] != w->sizes[0];
    if (g < w->p->count && w->taken[g]) {
      swap_places(s.order, g, s.n_taken++);
    }
  }
  for (size_t b = 0; b <= w->p->bounds; b++) {
    s.stiffness[b] = stiffness;
  }
  return s;
}

/* While the temperature falls, the weight of the bounds rises several times from one that lets
 * unequal groups trade places to one that outweighs the value. */
static void anneal(const runtime *rt, walk *w, const group_effort *effort, rng *stream) {
  const size_t count = w->p->count;
  double *const noise = ALLOCATE(rt, double, count + 1 + NOISE);
  for (size_t i = 0; i < count + 1 + NOISE; i++) {
    noise[i] = rng_gumbel(stream);
  }
  const double gap = typical_gap(w);
  const double loose = effort->cooling.hot * (double)count / simd->dot(w->sizes, w->sizes, count);
  annealing_state s = annealing_create(rt, w, gap * effort->stiffness);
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
    for (size_t step = 0; step < sweep; step++) {
      s.noise = noise + rng_below(stream, NOISE);
      const bool adding = s.resizes && (s.n_taken == 0 || step % ADD_EVERY == 0);
      redraw(w, &s, adding ? count : rng_below(stream, s.n_taken));
    }
    adapt_stiffness(w, &s, gap * effort->stiffness);
    runtime_poll(rt, 3 * (double)(sweep * count));
  }
}

void group_search(const runtime *rt, const group_problem *p, const group_effort *effort,
                  rng *stream, int *taken) {
  walk w = walk_create(rt, p, taken);
  if (p->count > MOST_ENUMERATED || !try_all(rt, &w, (1U << 14U) + (size_t)(effort->work / 64))) {
    anneal(rt, &w, effort, stream);
  }
}
