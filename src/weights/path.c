/* On one face the solution is a rational function of lambda1, so events have no closed form. They
 * are found by a secant method on the whole of w and K w - m, inside a bracket. */
#include "weights/path.h"

#include <string.h>

/* Events within this share of lambda1 count as one. */
#define RESOLUTION 1e-5

typedef struct {
  double lambda1;
  double *weights, *gradient;
} point;

typedef struct {
  const runtime *rt;
  descent_problem problem;
  double ratio, tolerance;
  newton_workspace *work;
  const double *start;
  point trials[2], between; /* the newest trial comes first */
} tracker;

static point point_create(const runtime *rt, size_t size) {
  return (point){0, ALLOCATE(rt, double, size), ALLOCATE(rt, double, size)};
}

static void set_lambda(tracker *t, double lambda1) {
  t->problem.tolerance = t->tolerance;
  t->problem.lambda1 = lambda1;
  t->problem.lambda2 = t->ratio * lambda1;
  t->problem.tolerance = attainable_tolerance(&t->problem);
}

static bool is_optimal(tracker *t, const point *at, double slack) {
  set_lambda(t, at->lambda1);
  return stationarity(&t->problem, &t->work->current.prox, at->weights, at->gradient,
                      t->work->scratch) <= slack * t->problem.tolerance;
}

static void record_trial(tracker *t, double lambda1, const double *weights) {
  const point older = t->trials[1];
  t->trials[1] = t->trials[0];
  t->trials[0] = (point){lambda1, older.weights, older.gradient};
  memcpy(older.weights, weights, t->problem.set.size * sizeof(double));
  compute_gradient(t->rt, &t->problem.gradient, weights, older.gradient);
}

/* Solves on the starting face, whatever its bounds. False if it is unstable there. */
static bool try_lambda(tracker *t, double lambda1) {
  double *const weights = t->between.weights;
  set_lambda(t, lambda1);
  memcpy(weights, t->start, t->problem.set.size * sizeof(double));
  face_open(&t->work->current, t->rt, &t->problem, weights);
  if (!face_factor(&t->work->current, false)) {
    return false;
  }
  face_extend(&t->work->current);
  record_trial(t, lambda1, weights);
  return true;
}

/* What is interpolated is the whole gradient, with its term in lambda1 w, so that the free weights
 * stay stationary. Far along the line, rounding error needs more slack. */
static bool line_is_optimal(tracker *t, double lambda1) {
  const point *const a = t->trials;
  const point *const b = t->trials + 1;
  const double share = (lambda1 - a->lambda1) / (b->lambda1 - a->lambda1);
  const double quadratic = share * (lambda1 - b->lambda1);
  for (size_t i = 0; i < t->problem.set.size; i++) {
    const double change = b->weights[i] - a->weights[i];
    t->between.weights[i] = a->weights[i] + share * change;
    t->between.gradient[i] =
        a->gradient[i] + share * (b->gradient[i] - a->gradient[i]) + quadratic * change;
  }
  t->between.lambda1 = lambda1;
  return is_optimal(t, &t->between, 2 + fabs(share) / 100);
}

/* Where the line through the last two trials stops being optimal. */
static double predict(tracker *t, double low, double high) {
  while (high > low * (1 + RESOLUTION / 4)) {
    const double middle = (low + high) / 2;
    if (line_is_optimal(t, middle)) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return high;
}

/* Returns a lambda1 just past the event. If the secant is slow, every other trial bisects. */
static double locate(tracker *t) {
  double low = t->problem.lambda1;
  double high = INFINITY;
  double next = low * (1 + 100 * RESOLUTION);
  const double last = 1e4 * fmax(1, low);
  record_trial(t, low, t->start);
  for (size_t trial = 0; low < last; trial++) {
    const bool stable = try_lambda(t, next);
    const bool optimal = stable && is_optimal(t, t->trials, 2);
    low = optimal ? next : low;
    high = optimal ? high : next;
    const double margin = RESOLUTION * low;
    const double top = fmin(high, 3 * low);
    const bool secant = stable && (trial < 6 || trial % 2);
    const double guess = secant ? predict(t, low, top) : top;
    if (high <= low + 2 * margin || (secant && !optimal && guess > high - margin)) {
      return high + margin / 2;
    }
    next = guess + margin / 2 < top ? guess + margin / 2 : (low + top) / 2;
  }
  return INFINITY;
}

/* A branch that goes on moves no weight by much in one step. */
static bool has_jumped(const double *branch, const double *weights, size_t size) {
  double largest = 0;
  double moved = 0;
  for (size_t i = 0; i < size; i++) {
    largest = fmax(largest, weights[i]);
    moved = fmax(moved, fabs(weights[i] - branch[i]));
  }
  return moved > 0.01 * largest;
}

typedef struct {
  size_t positive, capped, free; /* rows, rows and clusters */
} face_counts;

static face_counts count_face(tracker *t, double *weights) {
  face *const f = &t->work->current;
  face_counts counts = {0, 0, 0};
  face_open(f, t->rt, &t->problem, weights);
  for (size_t place = 0; place < t->problem.set.size; place++) {
    const double level = face_level(f, place);
    counts.positive += level > 0;
    counts.capped += level >= t->problem.set.cap;
    counts.free += level > 0 && level < t->problem.set.cap && f->head[place] == place;
  }
  return counts;
}

static const char *name_event(face_counts before, face_counts after) {
  if (after.positive != before.positive) {
    return after.positive < before.positive ? "drop" : "enter";
  }
  if (after.capped != before.capped) {
    return after.capped < before.capped ? "uncap" : "cap";
  }
  return after.free == before.free ? "swap" : after.free < before.free ? "merge" : "split";
}

void follow_events(const runtime *rt, const descent_problem *problem, newton_workspace *work,
                   double *weights, event_visitor visit, void *data) {
  const size_t size = problem->set.size;
  tracker t = {.rt = rt,
               .problem = *problem,
               .ratio = problem->lambda2 / problem->lambda1,
               .tolerance = problem->tolerance,
               .work = work,
               .start = weights,
               .trials = {point_create(rt, size), point_create(rt, size)},
               .between = point_create(rt, size)};
  /* Rounding error can fake an event at every step, so steps that change nothing grow. */
  double least_step = RESOLUTION / 16;
  double lambda1 = locate(&t);
  while (isfinite(lambda1)) {
    const face_counts before = count_face(&t, weights);
    set_lambda(&t, lambda1);
    const descent_report report = descend_newton(rt, &t.problem, work, weights);
    const char *const event = name_event(before, count_face(&t, weights));
    const bool jumped = has_jumped(t.trials[0].weights, weights, size);
    visit(data, jumped ? "jump" : event, &t.problem, weights, report);
    const bool idle = strcmp(event, "swap") == 0 || report.residual > t.problem.tolerance;
    least_step = idle ? fmin(2 * least_step, 1) : RESOLUTION / 16;
    lambda1 = fmax(locate(&t), lambda1 * (1 + least_step));
  }
}
