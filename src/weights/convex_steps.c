#include "weights/convex_steps.h"

#include <string.h>

enum { PAIRS_BETWEEN_GAPS = 128, RESTORING_ITERATIONS = 4, MAX_NEWTON_ROWS = 4096 };

convex_steps *steps_create(const runtime *rt, const convex_problem *p, size_t capacity, size_t rank,
                           precision kind) {
  convex_steps *const s = ALLOCATE(rt, convex_steps, 1);
  *s = (convex_steps){.rt = rt,
                      .problem = p,
                      .moments = {.count = p->moment_count,
                                  .values = p->moments,
                                  .scratch = ALLOCATE(rt, double, p->moment_count + 1)},
                      .kind = kind,
                      .max_iterations = SIZE_MAX,
                      .metric = metric_create(rt, capacity, rank, p->moment_count),
                      .tile = panel_create(rt, p->k, BLOCK_ROWS, F64),
                      .prox = prox_create(rt, capacity),
                      .scratch = ALLOCATE(rt, double, self_product_scratch(capacity))};
  double **const vectors[] = {&s->weights,  &s->gradient, &s->embedding,
                              &s->diagonal, &s->ahead,    &s->ahead_gradient,
                              &s->next,     &s->step,     &s->product};
  for (size_t v = 0; v < sizeof vectors / sizeof vectors[0]; v++) {
    *vectors[v] = ALLOCATE(rt, double, capacity);
  }
  s->working = (weight_gradient){.embedding = s->embedding,
                                 .k = p->k,
                                 .points = panel_create(rt, p->k, capacity, F64),
                                 .moments = &s->moments};
  if (kind == F32) {
    s->rough = panel_create(rt, p->k, capacity, F32);
  }
  return s;
}

void steps_open(convex_steps *s, const int *rows, size_t count, double rho, size_t rank) {
  const kernel *const k = s->problem->k;
  s->moments.rho = rho;
  s->working.size = count;
  panel_fill(&s->working.points, k, rows, count);
  if (s->kind == F32) {
    panel_fill(&s->rough, k, rows, count);
  }
  kernel_diagonal(k, rows, count, &s->tile, s->diagonal);
  memcpy(s->product, s->diagonal, count * sizeof(double));
  for (size_t i = 0; s->moments.count > 0 && i < count; i++) {
    s->product[i] += s->moments.rho * moment_norm2(&s->moments, rows[i]);
  }
  metric_factor(s->rt, &s->metric, &s->working, s->product, rank + s->moments.count);
}

/* The least g'v is bounded by that of g'v + slack (|v|^2 - cap) / 2, whose minimum is a
 * projection. */
double tangent_fall(const simplex *set, const double *gradient, double level, double slack,
                    prox_workspace *prox, double *values, double *projected) {
  for (size_t i = 0; i < set->size; i++) {
    values[i] = (level - gradient[i]) / slack;
  }
  project_within_ball(values, set, prox, projected);
  return slack * (2 * simd->dot(values, projected, set->size) + set->cap);
}

double steps_gap(convex_steps *s, double goal) {
  const double level = simd->dot(s->weights, s->gradient, s->set.size);
  return tangent_fall(&s->set, s->gradient, level, 1e-3 * goal + 1e-30, &s->prox, s->step, s->next);
}

void steps_multiply(const convex_steps *s, const double *values, double delta) {
  const panel *const rows = &s->working.points;
  const bool rough = s->rough.f32 && delta > 1e-4 * s->problem->kernel_size;
  size_t nonzero = 0;
  for (size_t i = 0; i < rows->count; i++) {
    nonzero += values[i] != 0;
    s->product[i] = 0;
  }
  if ((rough ? 6 : 2) * nonzero > rows->count) {
    add_self_product(s->rt, s->problem->k, values, rough ? &s->rough : rows, s->scratch,
                     s->product);
  } else {
    add_product(s->rt, s->problem->k, &(measure){rows->rows, values, rows->count, 1}, rows,
                s->product);
  }
  add_moment_columns(s->rt, &s->moments, rows, &(measure){NULL, values, rows->count, 1},
                     s->product);
}

/* The fall of the objective from `weights` to `next`, whose gradient is in `product`. */
static double step_gain(const convex_steps *s) {
  double gain = 0;
  for (size_t i = 0; i < s->set.size; i++) {
    gain += (s->weights[i] - s->next[i]) * (s->gradient[i] + s->product[i]);
  }
  return gain;
}

/* Accelerated projected gradient. delta must cover the curvature of K - L L' along each step. */
void descend_in_metric(convex_steps *s, double goal, size_t iterations, double least_share) {
  low_rank_metric *const m = &s->metric;
  const size_t size = s->set.size;
  memcpy(s->ahead, s->weights, size * sizeof(double));
  memcpy(s->ahead_gradient, s->gradient, size * sizeof(double));
  const size_t end = min_size(s->iterations + iterations, s->max_iterations);
  double delta = fmax(m->trace / (double)(m->rank + 1), fmin(1e-2, 1e2 * steps_gap(s, goal)));
  size_t run = 0;
  double gained = 0;
  while (s->iterations < end) {
    s->iterations++;
    const size_t steps =
        metric_step(s->rt, m, &s->set, delta, s->ahead, s->ahead_gradient, s->next);
    double along = 0;
    for (size_t i = 0; i < size; i++) {
      s->step[i] = s->next[i] - s->ahead[i];
      along += s->step[i] * (s->next[i] - s->weights[i]);
    }
    steps_multiply(s, s->step, delta);
    const double curvature =
        (simd->dot(s->step, s->product, size) - simd->dot(m->image, m->image, m->rank)) /
        (simd->dot(s->step, s->step, size) + 1e-300);
    if (curvature > delta || steps == MAX_METRIC_STEPS) {
      delta = fmax(1.5 * curvature, curvature > delta ? 0 : 8 * delta);
      continue;
    }
    /* A smaller delta makes the step harder to find, so it waits until that was easy. */
    delta = fmax(1e-11, delta * (steps > 8 ? 1 : curvature < delta / 10 ? 0.3 : 0.98));
    run = along < 0 ? 0 : run + 1; /* restart when momentum works against the step */
    add_scaled(s->product, 1, s->ahead_gradient, size);
    const double gain = least_share > 0 ? step_gain(s) : 0;
    gained += gain;
    advance(s->weights, s->next, fraction(run, run + 3), size, s->ahead);
    advance(s->gradient, s->product, fraction(run, run + 3), size, s->ahead_gradient);
    if (fabs(gain) < least_share * gained || steps_gap(s, goal) <= goal) {
      return;
    }
  }
}

/* Close rows give K tiny eigenvalues, which gradient steps barely see and which keep the gap open.
 * A step of sequential minimal optimisation (Fan, Chen and Lin, 2005) moves weight to the row with
 * the lowest gradient, from the row that gains most. False if none gains within the ball. */
static bool exchange_pair(convex_steps *s, double *norm2) {
  const size_t size = s->set.size;
  double *const w = s->weights;
  double *const g = s->gradient;
  double *const column = s->product;
  size_t to = 0;
  double lowest = INFINITY;
  for (size_t i = 0; i < size; i++) {
    if (g[i] < lowest && w[i] < s->set.cap) {
      lowest = g[i];
      to = i;
    }
  }
  memset(column, 0, size * sizeof(double));
  add_columns(s->rt, &s->working, &(measure){&(int){(int)to}, NULL, 1, 1}, column);
  size_t from = to;
  double best = 0;
  double amount = 0;
  for (size_t i = 0; i < size; i++) {
    const double difference = g[i] - lowest;
    const double curvature = s->diagonal[i] + s->diagonal[to] - 2 * column[i];
    if (difference * fabs(difference) > best * curvature && curvature > 0 && w[i] > 0) {
      const double moved = fmin(difference / curvature, fmin(w[i], s->set.cap - w[to]));
      const double gain = moved * (2 * difference - moved * curvature);
      if (gain > best) {
        best = gain;
        from = i;
        amount = moved;
      }
    }
  }
  *norm2 += 2 * amount * (w[to] - w[from] + amount);
  if (from == to || *norm2 > s->set.max_norm2) {
    return false;
  }
  w[to] = fmin(s->set.cap, w[to] + amount);
  w[from] -= amount;
  add_scaled(g, amount, column, size);
  add_columns(s->rt, &s->working, &(measure){&(int){(int)from}, NULL, 1, -amount}, g);
  return true;
}

/* A smooth kernel leaves few rows a weight, and gradient steps are slow on it. The active-set
 * method is exact, but costs the cube of those rows, so it takes more of them as the iterations
 * mount. */
void finish_by_newton(convex_steps *s, newton_workspace *newton, double tolerance) {
  const size_t size = s->set.size;
  size_t free = 0;
  for (size_t i = 0; i < size; i++) {
    s->next[i] = s->weights[i];
    free += s->next[i] > 0 && s->next[i] < s->set.cap;
  }
  if (free > min_size(MAX_NEWTON_ROWS, 800 + 8 * s->iterations)) {
    return;
  }
  const descent_problem p = {
      .gradient = s->working, .set = s->set, .max_iterations = 50, .tolerance = tolerance};
  newton->current.max_movers = MAX_NEWTON_ROWS;
  descend_newton(s->rt, &p, newton, s->next);
  if (simd->dot(s->next, s->next, size) <= s->set.max_norm2) {
    memcpy(s->weights, s->next, size * sizeof(double));
  }
}

/* Nearly every move within a pair changes the moments, so their penalty would bar it. The pairs
 * move without it, at the present multipliers, and a few gradient steps then restore them. */
void exchange_pairs(convex_steps *s, double goal, size_t most) {
  const size_t size = s->set.size;
  double norm2 = simd->dot(s->weights, s->weights, size);
  memcpy(s->ahead, s->weights, size * sizeof(double));
  s->working.moments = NULL;
  size_t step = 0;
  while (step < most && !(step % PAIRS_BETWEEN_GAPS == 0 && steps_gap(s, goal) <= goal) &&
         exchange_pair(s, &norm2)) {
    step++;
  }
  s->working.moments = &s->moments;
  if (s->moments.count > 0 && step > 0) {
    add_scaled(s->ahead, -1, s->weights, size);
    add_moment_columns(s->rt, &s->moments, &s->working.points, &(measure){NULL, s->ahead, size, -1},
                       s->gradient);
    descend_in_metric(s, goal, RESTORING_ITERATIONS, 0);
  }
}
