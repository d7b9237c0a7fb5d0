#include "search/group_search.h"

#include <math.h>
#include <string.h>

enum { NOISE = 256, POLL_EVERY = 4096, ADD_EVERY = 8, CYCLE_SWEEPS = 24 };

/* A quadratic in the choice, with its gradient. One more group, which is empty, comes last: an
 * exchange with it adds or drops a group. */
typedef struct {
  size_t side;
  double *matrix, *half_diagonal, *gradient;
} quadratic;

typedef struct {
  const group_problem *p;
  quadratic fit, balance; /* the value; half the squared distance of the strata from their quotas */
  double *sizes, *counts, *low, *high;
  double value, surplus;  /* relative to the start */
  size_t *order, n_taken; /* the first `n_taken` groups of the order are taken */
  double best_value, best_excess;
  int *best;
} walk;

static quadratic quadratic_create(const runtime *rt, size_t count) {
  const size_t side = count + 1;
  return (quadratic){side, ZEROS(rt, double, (side * side)), ZEROS(rt, double, side),
                     ZEROS(rt, double, side)};
}

static double *row_of(const quadratic *q, size_t group) {
  return q->matrix + group * q->side;
}

static inline double change(const quadratic *q, size_t out, size_t in) {
  return (q->half_diagonal[out] - q->gradient[out]) + (q->half_diagonal[in] + q->gradient[in]) -
         row_of(q, out)[in];
}

/* Centring changes nothing at the right size, and leaves no reward for a wrong one. */
static quadratic centred_fit(const runtime *rt, const group_problem *p, const int *taken) {
  const quadratic q = quadratic_create(rt, p->count);
  const double squares = simd->dot(p->sizes, p->sizes, p->count);
  double *const mean = ALLOCATE(rt, double, p->count);
  for (size_t g = 0; g < p->count; g++) {
    mean[g] = simd->dot(p->gram + g * p->count, p->sizes, p->count) / squares;
  }
  add_scaled(mean, -simd->dot(mean, p->sizes, p->count) / squares / 2, p->sizes, p->count);
  add_scaled(q.gradient, 1, p->linear_term, p->count);
  add_scaled(q.gradient, -simd->dot(p->linear_term, p->sizes, p->count) / squares, p->sizes,
             p->count);
  for (size_t g = 0; g < p->count; g++) {
    const double *const terms[] = {p->gram + g * p->count, mean, p->sizes};
    const double factors[] = {1, -p->sizes[g], -mean[g]};
    simd->combine(row_of(&q, g), terms, factors, 3, p->count);
    add_scaled(q.gradient, taken[g] - p->share[g], row_of(&q, g), p->count);
    q.half_diagonal[g] = row_of(&q, g)[g] / 2;
  }
  return q;
}

static quadratic strata_balance(const runtime *rt, const group_problem *p, const double *counts) {
  const quadratic q = quadratic_create(rt, p->count);
  double *const cells = ALLOCATE(rt, double, p->count);
  for (size_t s = 0; s < p->strata; s++) {
    for (size_t g = 0; g < p->count; g++) {
      cells[g] = p->cells[s + g * p->strata];
    }
    add_scaled(q.gradient, counts[s] - p->quota[s], cells, p->count);
    for (size_t g = 0; g < p->count; g++) {
      if (cells[g] > 0) {
        add_scaled(row_of(&q, g), cells[g], cells, p->count);
        q.half_diagonal[g] += cells[g] * cells[g] / 2;
      }
    }
  }
  return q;
}

static double cell(const group_problem *p, size_t stratum, size_t group) {
  return group < p->count ? p->cells[stratum + group * p->strata] : 0;
}

/* How far the strata would be outside their bounds after an exchange. */
static double excess(const walk *w, size_t out, size_t in) {
  double sum = 0;
  for (size_t s = 0; s < w->p->strata; s++) {
    const double count = w->counts[s] - cell(w->p, s, out) + cell(w->p, s, in);
    const double over = count > w->high[s] ? count - w->high[s] : 0;
    const double under = count < w->low[s] ? w->low[s] - count : 0;
    sum += over * over + under * under;
  }
  return sum;
}

/* Keeps the choice one exchange away, if it is the best so far. It must have the right size. */
static void consider(walk *w, size_t out, size_t in) {
  const double value = w->value + change(&w->fit, out, in);
  if (w->best_excess == 0 && value >= w->best_value) {
    return;
  }
  const double outside = excess(w, out, in);
  if (outside < w->best_excess || (outside == w->best_excess && value < w->best_value)) {
    w->best_excess = outside;
    w->best_value = value;
    for (size_t i = 0; i < w->p->count; i++) {
      w->best[w->order[i]] = (i < w->n_taken && w->order[i] != out) || w->order[i] == in;
    }
  }
}

static void move_gradient(const quadratic *q, size_t out, size_t in) {
  static const double signs[] = {-1, 1};
  const double *const rows[] = {row_of(q, out), row_of(q, in)};
  simd->combine(q->gradient, rows, signs, 2, q->side);
}

static void swap_places(walk *w, size_t a, size_t b) {
  const size_t group = w->order[a];
  w->order[a] = w->order[b];
  w->order[b] = group;
}

/* `from` and `to` are places in the order, of a group that leaves and of one that enters. */
static void exchange(walk *w, size_t from, size_t to) {
  const size_t empty = w->p->count;
  const size_t out = w->order[from];
  const size_t in = w->order[to];
  w->value += change(&w->fit, out, in);
  w->surplus += w->sizes[in] - w->sizes[out];
  move_gradient(&w->fit, out, in);
  move_gradient(&w->balance, out, in);
  for (size_t s = 0; s < w->p->strata; s++) {
    w->counts[s] += cell(w->p, s, in) - cell(w->p, s, out);
  }
  if (out == empty) {
    swap_places(w, to, w->n_taken++);
  } else {
    swap_places(w, from, in == empty ? --w->n_taken : to);
  }
}

static walk walk_create(const runtime *rt, const group_problem *p, int *taken) {
  walk w = {.p = p,
            .fit = centred_fit(rt, p, taken),
            .sizes = ZEROS(rt, double, p->count + 1),
            .counts = ZEROS(rt, double, p->strata),
            .low = ALLOCATE(rt, double, p->strata),
            .high = ALLOCATE(rt, double, p->strata),
            .order = ALLOCATE(rt, size_t, p->count + 1),
            .best = taken};
  memcpy(w.sizes, p->sizes, p->count * sizeof(double));
  for (size_t s = 0; s < p->strata; s++) {
    w.low[s] = floor(p->quota[s] + 1e-7);
    w.high[s] = ceil(p->quota[s] - 1e-7);
  }
  w.order[p->count] = p->count;
  for (size_t g = 0; g < p->count; g++) {
    w.order[g] = g;
    if (taken[g]) {
      swap_places(&w, g, w.n_taken++);
      add_scaled(w.counts, 1, p->cells + g * p->strata, p->strata);
    }
  }
  w.balance = strata_balance(rt, p, w.counts);
  w.best_excess = excess(&w, p->count, p->count);
  return w;
}

/* In a Gray code, each choice differs from the last by one group. */
static void try_all(const runtime *rt, walk *w) {
  const size_t empty = w->p->count;
  const size_t choices = (size_t)1 << empty;
  for (size_t step = 1; step < choices; step++) {
    size_t group = 0;
    while (!(step >> group & 1U)) {
      group++;
    }
    size_t place = 0;
    while (w->order[place] != group) {
      place++;
    }
    exchange(w, place < w->n_taken ? place : empty, place < w->n_taken ? empty : place);
    if (w->surplus == 0) {
      consider(w, empty, empty);
    }
    if (step % POLL_EVERY == 0) {
      runtime_poll(rt, 50.0 * POLL_EVERY);
    }
  }
}

typedef struct {
  double temperature, strata_weight, size_weight;
  const double *noise;
} move_costs;

/* Draws a successor to the group at place `from`, which may be itself. The walk may stray from the
 * right size, so it also looks at the best successor that would restore it. */
static void redraw(walk *w, size_t from, const move_costs *b) {
  const size_t out = w->order[from];
  const double surplus = w->surplus - w->sizes[out];
  double least = b->size_weight * w->surplus * w->surplus - b->temperature * b->noise[from];
  double least_exact = INFINITY;
  size_t drawn = from;
  size_t exact = from;
  for (size_t to = w->n_taken; to < w->p->count + (out != w->p->count); to++) {
    const size_t in = w->order[to];
    const double left = surplus + w->sizes[in];
    const double cost = change(&w->fit, out, in) + b->strata_weight * change(&w->balance, out, in);
    const double noisy = cost + b->size_weight * left * left - b->temperature * b->noise[to];
    if (noisy < least) {
      least = noisy;
      drawn = to;
    }
    if (cost < least_exact && left == 0) {
      least_exact = cost;
      exact = to;
    }
  }
  if (exact != from) {
    consider(w, out, w->order[exact]);
  }
  if (drawn != from) {
    exchange(w, from, drawn);
  }
}

/* Half the squared distance from a row's group to the nearest that is no copy: a geometric mean. */
static double typical_gap(const quadratic *q, const double *sizes) {
  double logs = 0;
  double rows = 0;
  for (size_t g = 0; g + 1 < q->side; g += 1 + q->side / 64) {
    double nearest = INFINITY;
    for (size_t h = 0; h < q->side; h++) {
      const double gap = q->half_diagonal[g] + q->half_diagonal[h] - row_of(q, g)[h];
      nearest = gap > 1e-9 * fabs(q->half_diagonal[g]) && gap < nearest ? gap : nearest;
    }
    logs += isfinite(nearest) ? sizes[g] * log(nearest) : 0;
    rows += isfinite(nearest) ? sizes[g] : 0;
  }
  return rows > 0 ? exp(logs / rows) : 1;
}

/* While the temperature falls, the price of breaking a rule rises several times from one that lets
 * unequal groups trade places to one that nothing outweighs. */
static void anneal(const runtime *rt, walk *w, double work, schedule cooling, rng *stream) {
  const size_t count = w->p->count;
  double *const noise = ALLOCATE(rt, double, count + 1 + NOISE);
  for (size_t i = 0; i < count + 1 + NOISE; i++) {
    noise[i] = rng_gumbel(stream);
  }
  const double gap = typical_gap(&w->fit, w->sizes);
  const double squared_size = simd->dot(w->sizes, w->sizes, count) / (double)count;
  const size_t sweep = w->n_taken + ADD_EVERY;
  const size_t sweeps = 8 + (size_t)(work / (double)(sweep * (count - w->n_taken + 16)));
  const size_t cycle = ceil_div(sweeps, ceil_div(sweeps, CYCLE_SWEEPS));
  for (size_t done = 0; done < sweeps; done++) {
    const double phase = 1 - fraction((sweeps - 1 - done) % cycle, cycle);
    move_costs b = {.temperature = gap * temperature_at(cooling, fraction(done + 1, sweeps))};
    b.strata_weight = gap * 0.3 / squared_size * pow(10 * squared_size / 0.3, phase);
    b.size_weight = b.strata_weight * (0.5 + 4 * pow(phase, 8));
    for (size_t step = 0; step < sweep; step++) {
      b.noise = noise + rng_below(stream, NOISE);
      const bool adding = w->n_taken == 0 || step % ADD_EVERY == 0;
      redraw(w, adding ? count : rng_below(stream, w->n_taken), &b);
    }
    runtime_poll(rt, 3 * work / (double)sweeps);
  }
}

void group_search(const runtime *rt, const group_problem *p, double work, schedule cooling,
                  rng *stream, int *taken) {
  walk w = walk_create(rt, p, taken);
  if (p->count <= 14 || (p->count < 31 && ldexp(16, (int)p->count) <= work)) {
    try_all(rt, &w);
  } else {
    anneal(rt, &w, work, cooling, stream);
  }
}
