/* On one face the solution is a rational function of lambda1, so events have no closed form. They
 * are found by a secant method on the whole of w and K w - m, inside a bracket. */
#include "weights/events.h"

#include <math.h>
#include <string.h>

/* Events within this share of lambda1 count as one. */
#define RESOLUTION 1e-5

typedef struct {
  double lambda1;
  double *weights, *slope;
} point;

typedef struct {
  const runtime *rt;
  descent_problem problem;
  double ratio, tolerance;
  newton_workspace work;
  const double *start;
  point trials[2], between; /* the newest trial comes first */
} tracker;

static point point_create(const runtime *rt, size_t size) {
  return (point){0, ALLOCATE(rt, double, size), ALLOCATE(rt, double, size)};
}

/* Rounding error grows with lambda1. */
static void set_lambda(tracker *t, double lambda1) {
  t->problem.lambda1 = lambda1;
  t->problem.lambda2 = t->ratio * lambda1;
  t->problem.tolerance =
      fmax(t->tolerance, 1e-13 * (lambda1 + t->problem.lambda2 * (double)t->problem.set.size));
}

static bool is_optimal(tracker *t, const point *at, double slack) {
  set_lambda(t, at->lambda1);
  return stationarity(&t->problem, &t->work.prox, at->weights, at->slope, t->work.scratch) <=
         slack * t->problem.tolerance;
}

static void record_trial(tracker *t, double lambda1, const double *weights) {
  const point older = t->trials[1];
  t->trials[1] = t->trials[0];
  t->trials[0] = (point){lambda1, older.weights, older.slope};
  memcpy(older.weights, weights, t->problem.set.size * sizeof(double));
  t->problem.slope.compute(t->rt, t->problem.slope.state, weights, older.slope);
}

/* Solves on the starting face, whatever its bounds. False if it is unstable there. */
static bool try_lambda(tracker *t, double lambda1) {
  double *const weights = t->between.weights;
  set_lambda(t, lambda1);
  memcpy(weights, t->start, t->problem.set.size * sizeof(double));
  face_open(&t->work.current, t->rt, &t->problem, &t->work.prox, weights);
  if (!face_factor(&t->work.current)) {
    return false;
  }
  face_extend(&t->work.current);
  record_trial(t, lambda1, weights);
  return true;
}

/* What runs straight is the whole slope, with its term in lambda1 w, so that the free weights stay
 * stationary. Far along the line, rounding error needs more slack. */
static bool line_is_optimal(tracker *t, double lambda1) {
  const point *const a = t->trials;
  const point *const b = t->trials + 1;
  const double share = (lambda1 - a->lambda1) / (b->lambda1 - a->lambda1);
  const double bend = share * (lambda1 - b->lambda1);
  for (size_t i = 0; i < t->problem.set.size; i++) {
    const double change = b->weights[i] - a->weights[i];
    t->between.weights[i] = a->weights[i] + share * change;
    t->between.slope[i] = a->slope[i] + share * (b->slope[i] - a->slope[i]) + bend * change;
  }
  t->between.lambda1 = lambda1;
  return is_optimal(t, &t->between, 2 + fabs(share) / 100);
}

/* Where the line through the last two trials stops being optimal. */
static double predict(tracker *t, double low, double high) {
  while (high > low * (1 + RESOLUTION / 4)) {
    const double middle = (low + high) / 2;
    *(line_is_optimal(t, middle) ? &low : &high) = middle;
  }
  return high;
}

/* Returns a lambda1 just past the event. If the secant dawdles, every other trial bisects. */
static double locate(tracker *t) {
  double low = t->problem.lambda1;
  double high = INFINITY;
  double next = low * (1 + 100 * RESOLUTION);
  const double last = 1e4 * fmax(1, low);
  record_trial(t, low, t->start);
  for (size_t trial = 0; low < last; trial++) {
    const bool stable = try_lambda(t, next);
    const bool optimal = stable && is_optimal(t, t->trials, 2);
    *(optimal ? &low : &high) = next;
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

event pass_event(const runtime *rt, const descent_problem *problem, double *weights) {
  const size_t size = problem->set.size;
  tracker t = {.rt = rt,
               .problem = *problem,
               .ratio = problem->lambda2 / problem->lambda1,
               .tolerance = problem->tolerance,
               .work = newton_create(rt, size, 0),
               .start = weights,
               .trials = {point_create(rt, size), point_create(rt, size)},
               .between = point_create(rt, size)};
  event next = {.lambda1 = locate(&t)};
  next.found = isfinite(next.lambda1);
  if (next.found) {
    set_lambda(&t, next.lambda1);
    next.report = descend_newton(rt, &t.problem, &t.work, weights);
    next.jumped = has_jumped(t.trials[0].weights, weights, size);
  }
  return next;
}
