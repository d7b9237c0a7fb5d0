#include "weights/convex.h"

#include "weights/copies.h"
#include "weights/potential.h"
#include "weights/sweeps_start.h"

#include <string.h>

enum {
  ROUND_ITERATIONS = 30, /* gradient steps on one working set */
  LEAST_ADDED = 512,     /* rows without a weight in a working set */
  USUAL_PENALTY = 1000,  /* the most that rho reaches, in units of the kernel's size */
  STALLED_PENALTY = 10000000,
  MOST_SWEPT_MOMENTS = 128, /* a block must keep them, and have freedom left */
  MOST_SLOW_SWEEPS = 4,
  MOST_RENEWALS = 3 /* of K w between sweeps: more mean that single precision is too coarse */
};

typedef struct {
  const runtime *rt;
  const convex_problem *problem;
  convex_report report;
  double target_norm2;
  panel all;                              /* the rows' numbers alone */
  double *weights, *potential, *gradient; /* w, K w, and half the gradient of the Lagrangian */
  bool exact;                             /* whether K w is all from double precision */
  double noise;                           /* a gap that the error of a rough K w could explain */
  double drift; /* a squared MMD that the error of the sweeps' products could spoil */
  moment_terms moments;
  double *residual, longest_moment; /* A w, and the largest norm of a column of A */
  int *order;                       /* all rows, with the working set first */
  size_t working;                   /* the rows in that set */

  sweeper sweeps;
  bool sweeping;
  double fall;     /* of the objective in the last sweep, or 0 if K w has been renewed since */
  double rates[2]; /* each of the last two falls over the one before; the last is first */
  size_t slow_sweeps, renewals;

  convex_steps *steps;
  newton_workspace newton;
  size_t capacity; /* of both */

  prox_workspace prox;
  double *values, *projected; /* scratch */
} convex_solver;

/* The rounding error of A w enters the gradient times rho. */
static double allowed_gap(const convex_solver *s) {
  const double rounding = 2e-15 * s->moments.rho * s->longest_moment;
  return fmax(s->problem->relative * s->report.squared_mmd, s->problem->absolute + rounding);
}

static double fall_within_set(convex_solver *s, const double *gradient, double level,
                              double slack) {
  return tangent_fall(&s->problem->set, gradient, level, slack, &s->prox, s->values, s->projected);
}

static void renew_potential(convex_solver *s) {
  exact_potential(s->rt, s->problem->k, s->weights, s->potential);
  s->exact = true;
  s->noise = s->drift = s->fall = 0;
}

static void probe_target(convex_solver *s) {
  if (s->problem->probes.count > 0) {
    const double norm2 = probed_norm2(s->rt, s->problem, s->weights);
    s->report.squared_mmd += norm2 - s->target_norm2;
    s->target_norm2 = norm2;
  }
}

/* K w - m + A'(u + rho A w). */
static void form_gradient(convex_solver *s) {
  const moment_terms *const t = &s->moments;
  memcpy(s->gradient, s->potential, s->all.count * sizeof(double));
  add_scaled(s->gradient, -1, s->problem->embedding, s->all.count);
  memcpy(t->scratch, t->multipliers, t->count * sizeof(double));
  add_scaled(t->scratch, t->rho, s->residual, t->count);
  add_moment_product(s->rt, t, &s->all, 1, t->scratch, s->gradient);
}

/* By convexity f(v) >= f(w) + 2 g'(v - w). Also f >= 0. With moments, f is the Lagrangian. */
static void measure_gap(convex_solver *s) {
  form_gradient(s);
  const double level = simd->dot(s->weights, s->gradient, s->all.count);
  s->report.squared_mmd = level - simd->dot(s->weights, s->problem->embedding, s->all.count) +
                          simd->dot(s->moments.multipliers, s->residual, s->moments.count) +
                          s->target_norm2;
  const double gap = fall_within_set(s, s->gradient, level, 1e-3 * allowed_gap(s) + 1e-30);
  s->report.gap = s->problem->probes.count > 0 ? gap : fmin(gap, fabs(s->report.squared_mmd));
}

/* Sets the residual r = A w, and returns its largest entry. If r'A v is above 0 for all v in the
 * set, none meets the moments (Farkas). */
static double measure_moments(convex_solver *s) {
  const size_t size = s->all.count;
  moment_residual(&s->moments, &s->all, &(measure){NULL, s->weights, size, 1}, s->residual);
  double largest = 0;
  for (size_t j = 0; j < s->moments.count; j++) {
    largest = fmax(largest, fabs(s->residual[j]));
  }
  if (largest > s->problem->moment_tolerance) {
    const double norm2 = simd->dot(s->residual, s->residual, s->moments.count);
    memset(s->gradient, 0, size * sizeof(double));
    add_moment_product(s->rt, &s->moments, &s->all, 1, s->residual, s->gradient);
    s->report.infeasible = fall_within_set(s, s->gradient, norm2, 1e-3 * norm2) < norm2;
  }
  return largest;
}

/* The method of multipliers: u gains rho r, and the gradient follows. A large rho
 * meets the moments in fewer rounds, but costs digits, so it grows only as needed. */
static void move_multipliers(convex_solver *s, double violation, double before) {
  moment_terms *const t = &s->moments;
  const double tolerance = s->problem->moment_tolerance;
  const double usual = USUAL_PENALTY * s->problem->kernel_size;
  const double old = t->rho;
  const double move = s->report.iterations > 0 ? old : 0; /* the start says nothing of u */
  const bool stalled = violation > fmax(before / 4, 10 * tolerance);
  const double most = stalled ? STALLED_PENALTY * s->problem->kernel_size : fmax(old, usual);
  t->rho = fmin(10 * old, violation <= tolerance ? usual : most);
  add_scaled(t->multipliers, move, s->residual, t->count);
  form_gradient(s);
}

/* Sets `order` by the keys in `prox.order`, the highest first. */
static void sort_rows(convex_solver *s) {
  sort_decreasing(s->prox.order, s->all.count, s->prox.scratch);
  for (size_t i = 0; i < s->all.count; i++) {
    s->order[i] = (int)s->prox.order[i].index;
  }
}

/* The rows with a weight, and those of the others that have the lowest gradient: about as many as
 * would gain by a weight, but no more than double the set. */
static void choose_working_set(convex_solver *s) {
  const double *const weights = s->weights;
  const double *const gradient = s->gradient;
  const size_t size = s->all.count;
  double highest = -INFINITY;
  size_t support = 0;
  for (size_t i = 0; i < size; i++) {
    s->prox.order[i] = (keyed){weights[i] > 0 ? INFINITY : -gradient[i], i};
    highest = weights[i] > 0 ? fmax(highest, gradient[i]) : highest;
    support += weights[i] > 0;
  }
  size_t gaining = 0;
  for (size_t i = 0; i < size; i++) {
    gaining += weights[i] == 0 && gradient[i] < highest;
  }
  sort_rows(s);
  s->working = min_size(size, support + LEAST_ADDED + min_size(support, 3 * gaining / 2));
}

static size_t metric_rank(size_t rows) {
  return rows < 8192 ? 256 : 512;
}

/* Gives the steps all of the working set at once. */
static convex_steps *open_working_set(convex_solver *s) {
  const convex_problem *const p = s->problem;
  if (s->working > s->capacity) {
    s->capacity = min_size(s->all.count, 4 * s->working);
    s->steps = steps_create(s->rt, p, s->capacity, metric_rank(s->capacity), F64);
    s->newton = newton_create(s->rt, s->capacity, 0);
  }
  convex_steps *const steps = s->steps;
  steps_open(steps, s->order, s->working, s->moments.rho, metric_rank(s->working));
  steps->set = p->set;
  steps->set.size = s->working;
  for (size_t i = 0; i < s->working; i++) {
    steps->weights[i] = s->weights[s->order[i]];
    steps->gradient[i] = s->gradient[s->order[i]];
    steps->embedding[i] = p->embedding[s->order[i]];
  }
  add_moment_product(s->rt, &s->moments, &steps->working.points, -1, s->moments.multipliers,
                     steps->embedding);
  steps->iterations = s->report.iterations;
  steps->max_iterations = p->max_iterations;
  return steps;
}

static void solve_working_set(convex_solver *s) {
  convex_steps *const steps = open_working_set(s);
  const bool whole = s->working == s->all.count;
  const double goal = fmax(allowed_gap(s) / 2, whole ? 0 : s->report.gap / 100);
  descend_in_metric(steps, goal, ROUND_ITERATIONS, 0);
  if (steps->metric.prox.shrink == 1) { /* the other two methods cannot follow the ball */
    exchange_pairs(steps, goal, s->working);
    if (whole || steps_gap(steps, goal) > goal) {
      finish_by_newton(steps, &s->newton, allowed_gap(s) / 8);
    }
  }
  for (size_t i = 0; i < s->working; i++) {
    s->weights[s->order[i]] = steps->weights[i];
  }
  s->report.iterations = steps->iterations;
  renew_potential(s);
  probe_target(s);
}

static double sweep_rows(convex_solver *s, size_t count, cut_kind kind, size_t iterations) {
  const sweep_request request = {s->order,           count,          kind,       iterations,
                                 allowed_gap(s) / 4, s->moments.rho, s->gradient};
  s->exact = false;
  const double fall = sweep_blocks(&s->sweeps, &request, s->weights);
  s->drift += 2e-6 * s->problem->kernel_size * sweep_length(&s->sweeps);
  return fall;
}

/* With probes the embedding is rough too, and the caller judges that. */
static bool has_drifted(const convex_solver *s) {
  return s->problem->probes.count == 0 &&
         fabs(s->report.squared_mmd) + 100 * s->problem->absolute < s->drift;
}

static bool is_slow(double rate) {
  return rate > 0.6;
}

/* Blocks of neighbours move weight only a short way, so random blocks follow a slow sweep. A smooth
 * kernel can make all sweeps slow, and the steps on the whole working set then take over. */
static void sweep_working_set(convex_solver *s) {
  const size_t left = s->problem->max_iterations - s->report.iterations;
  const size_t iterations = min_size(SWEEP_ITERATIONS, left);
  const double before = s->fall;
  s->fall = sweep_rows(s, s->working, is_slow(s->rates[0]) ? AT_RANDOM : NEIGHBOURS, iterations);
  s->report.iterations += iterations;
  s->report.squared_mmd -= s->fall;
  s->rates[1] = s->rates[0];
  s->rates[0] = before > 0 ? s->fall / before : NAN;
  s->slow_sweeps += is_slow(s->rates[0]) || !(s->fall > 0);
  s->sweeping = s->slow_sweeps < MOST_SLOW_SWEEPS;
  probe_target(s);
}

/* The falls of the objective shrink geometrically, which gives an estimate of those to come. The
 * longer a sweep takes, the larger the share of the squared MMD that may be left. */
static bool seems_solved(convex_solver *s) {
  const convex_problem *const p = s->problem;
  const double rate = fmax(fmax(s->rates[0], s->rates[1]), 0.2);
  if (s->report.iterations < p->estimate_after || !(s->rates[0] >= 0) || is_slow(rate) ||
      has_drifted(s)) {
    return false;
  }
  const double share = fmin(fmax(4e-12 * sweep_work(&s->sweeps), 1e-3), 0.015);
  s->report.gap = s->fall * rate / (1 - rate);
  return s->report.gap <= fmax(share * s->report.squared_mmd, p->absolute) &&
         measure_moments(s) <= p->moment_tolerance;
}

/* Late in the descent, a few rows keep the gap open: those that a cut parted from a close
 * neighbour. Their gradients are furthest from the others', and they get a block of their own. */
static void sweep_extremes(convex_solver *s) {
  const size_t size = s->all.count;
  measure_moments(s);
  form_gradient(s);
  const double level = simd->dot(s->weights, s->gradient, size);
  for (size_t i = 0; i < size; i++) {
    const double below = level - s->gradient[i];
    s->prox.order[i] = (keyed){s->weights[i] > 0 ? fabs(below) : below, i};
  }
  sort_rows(s);
  sweep_rows(s, SWEEP_BLOCK / 2, AT_RANDOM, SWEEP_ITERATIONS);
  add_sweep_product(&s->sweeps, s->potential);
}

/* Returns whether the weights seem good enough. If not, K w is up to date. */
static bool improve_by_sweep(convex_solver *s) {
  const simplex *const set = &s->problem->set;
  sweep_working_set(s);
  if (seems_solved(s)) {
    return true;
  }
  add_sweep_product(&s->sweeps, s->potential);
  if (s->fall < 1e-3 * s->report.squared_mmd && set->cap >= 1 && set->max_norm2 >= 1) {
    sweep_extremes(s);
  }
  return false;
}

static convex_solver solver_create(const runtime *rt, const convex_problem *p, double *weights) {
  const size_t size = p->set.size;
  convex_solver s = {.rt = rt,
                     .problem = p,
                     .report = {.estimated = p->probes.count > 0},
                     .target_norm2 = p->probes.count > 0 ? 0 : p->target_norm2,
                     .all = {.count = size, .rows = ALLOCATE(rt, int, size)},
                     .weights = weights,
                     .potential = ALLOCATE(rt, double, size),
                     .gradient = ALLOCATE(rt, double, size),
                     .moments = {.count = p->moment_count,
                                 .values = p->moments,
                                 .rho = 10 * p->kernel_size,
                                 .multipliers = ZEROS(rt, double, p->moment_count + 1),
                                 .scratch = ALLOCATE(rt, double, p->moment_count + 1)},
                     .residual = ALLOCATE(rt, double, p->moment_count + 1),
                     .order = ALLOCATE(rt, int, size),
                     .sweeping = size > SWEEP_BLOCK && p->k->x.dims > 0 && !p->k->margins &&
                                 p->moment_count <= MOST_SWEPT_MOMENTS,
                     .prox = prox_create(rt, size),
                     .values = ALLOCATE(rt, double, size),
                     .projected = ALLOCATE(rt, double, size)};
  for (size_t i = 0; i < size; i++) {
    s.all.rows[i] = (int)i;
  }
  for (size_t i = 0; p->moment_count > 0 && i < size; i++) {
    s.longest_moment = fmax(s.longest_moment, sqrt(moment_norm2(&s.moments, (int)i)));
  }
  return s;
}

static bool must_stop(convex_solver *s, double violation) {
  measure_gap(s);
  s->report.converged =
      violation <= s->problem->moment_tolerance && s->report.gap <= allowed_gap(s);
  return s->report.converged || s->report.infeasible || !isfinite(s->report.gap) ||
         s->report.iterations >= s->problem->max_iterations;
}

/* Single precision is not worth its noise on few rows. In few dimensions or under a smooth kernel,
 * that noise would hide the squared MMD, unless the embedding has the same. */
static bool starts_roughly(const convex_solver *s) {
  const convex_problem *const p = s->problem;
  const double pairs = (double)p->set.size * (double)count_positive(s->weights, p->set.size) / 2;
  return p->probes.count > 0 ||
         (pairs * kernel_work(p->k) > 1e8 && p->k->x.dims > 3 && !FAMILIES[p->k->family].smooth);
}

static void start_solver(convex_solver *s) {
  const convex_problem *const p = s->problem;
  const bool by_blocks = s->sweeping && !p->keep_start;
  if (s->sweeping) {
    s->sweeps = sweeper_create(s->rt, p);
  }
  if (by_blocks) {
    start_sweeps(&s->sweeps, s->moments.rho, s->weights);
  }
  if (by_blocks && starts_roughly(s)) {
    rough_potential(s->rt, p->k, s->weights, s->potential);
    s->noise = p->probes.count > 0 ? 0 : 2e-7 * p->kernel_size;
  } else {
    renew_potential(s);
  }
  probe_target(s);
}

convex_report minimise_convex(const runtime *rt, const convex_problem *p, double *weights) {
  convex_solver s = solver_create(rt, p, weights);
  start_solver(&s);
  double violation = INFINITY;
  while (true) {
    const double before = violation;
    violation = measure_moments(&s);
    bool sweep = s.sweeping && count_positive(weights, p->set.size) > SWEEP_BLOCK / 2;
    bool stop = must_stop(&s, violation);
    if (!s.exact && (stop || !sweep || s.report.gap < s.noise || has_drifted(&s))) {
      renew_potential(&s);
      s.sweeping = s.sweeping && ++s.renewals <= MOST_RENEWALS;
      sweep = sweep && s.sweeping;
      stop = must_stop(&s, violation);
    }
    if (stop) {
      break;
    }
    choose_working_set(&s);
    if (p->moment_count > 0) {
      move_multipliers(&s, violation, before);
    }
    if (!sweep) {
      solve_working_set(&s);
    } else if (improve_by_sweep(&s)) {
      s.report.converged = s.report.estimated = true;
      break;
    }
  }
  average_copies(rt, p, &s.moments, weights);
  return s.report;
}
