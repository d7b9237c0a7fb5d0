#include "descent.h"

#include <float.h>
#include <math.h>
#include <string.h>

descent_workspace descent_create(const runtime *rt, size_t capacity) {
  descent_workspace work = {.prox = prox_create(rt, capacity)};
  for (size_t v = 0; v < sizeof work.vectors / sizeof work.vectors[0]; v++) {
    work.vectors[v] = ALLOCATE(rt, double, capacity);
  }
  return work;
}

void descent_reset(descent_workspace *work, size_t size) {
  prox_reset(&work->prox, size);
  work->curvature = 0;
}

static void compute_slope(const runtime *rt, const descent_problem *p, double done,
                          const double *weights, double *slope) {
  const runtime now = runtime_part(rt, done, done);
  p->slope.compute(&now, p->slope.state, weights, slope);
}

/* One proximal step of length 1 / (2 curvature). Removing the slope's level changes nothing on
 * the simplex, and keeps the digits of a long step. */
static void proximal_step(const descent_problem *p, prox_workspace *prox, double curvature,
                          const double *from, const double *slope, double *to) {
  const double growth = 1 + p->lambda1 / curvature;
  const double length = 1 / curvature;
  const double level = simd->dot(from, slope, p->set.size) / p->set.total;
  for (size_t i = 0; i < p->set.size; i++) {
    to[i] = growth * from[i] - length * (slope[i] - level);
  }
  prox_combined(to, &p->set, p->lambda2 * length / 2, prox);
}

double stationarity(const descent_problem *p, prox_workspace *prox, const double *weights,
                    const double *slope, double *scratch) {
  proximal_step(p, prox, 1, weights, slope, scratch);
  double largest = 0;
  for (size_t i = 0; i < p->set.size; i++) {
    const double step = fabs(scratch[i] - weights[i]);
    largest = step > largest ? step : largest;
  }
  return 2 * largest;
}

/* Sets `ahead` to next + momentum (next - last), and `last` to `next`. */
static void advance(double *last, const double *next, double momentum, size_t size, double *ahead) {
  for (size_t i = 0; i < size; i++) {
    ahead[i] = next[i] + momentum * (next[i] - last[i]);
    last[i] = next[i];
  }
}

/* Steps longer than this gain nothing, and would lose the weights to rounding. */
static double least_curvature(const descent_problem *p) {
  return fmax(1e-12, 1e-3 * fmax(p->lambda1, p->lambda2 * (double)p->set.size / p->set.total));
}

descent_report descend(const runtime *rt, const descent_problem *p, descent_workspace *work,
                       double *weights) {
  const size_t size = p->set.size;
  double *const slope = work->vectors[0];
  double *const ahead = work->vectors[1];
  double *const ahead_slope = work->vectors[2];
  double *const next = work->vectors[3];
  double *const next_slope = work->vectors[4];
  compute_slope(rt, p, 0, weights, slope);
  memcpy(ahead, weights, size * sizeof(double));
  memcpy(ahead_slope, slope, size * sizeof(double));

  descent_report report = {0, INFINITY};
  double curvature = work->curvature > 0 ? work->curvature : 1;
  for (size_t run = 0; report.iterations < p->max_iterations && report.residual > p->tolerance;) {
    const double done = fraction(report.iterations++, p->max_iterations);
    curvature = fmax(curvature, least_curvature(p));
    proximal_step(p, &work->prox, curvature, ahead, ahead_slope, next);
    compute_slope(rt, p, done, next, next_slope);
    runtime_poll(rt, done);

    double squared = DBL_MIN;
    double bend = 0;
    double largest = 0;
    double along = 0;
    for (size_t i = 0; i < size; i++) {
      const double step = next[i] - ahead[i];
      squared += step * step;
      bend += step * (next_slope[i] - ahead_slope[i]);
      along += step * (next[i] - weights[i]);
      largest = fabs(step) > largest ? fabs(step) : largest;
    }
    /* On a sparse face K bends far less than its top eigenvalue says, so the step adapts. */
    if (bend > curvature * squared && largest > DBL_EPSILON * p->set.total) {
      curvature = fmax(1.5 * curvature, bend / squared);
      continue;
    }
    report.residual = 2 * curvature * largest;
    curvature *= 0.95;
    run = along < 0 ? 0 : run + 1; /* restart when momentum works against the step */
    const double momentum = fraction(run, run + 3);
    advance(weights, next, momentum, size, ahead);
    advance(slope, next_slope, momentum, size, ahead_slope); /* the slope is linear */
  }
  work->curvature = curvature;
  return report;
}

/* The top eigenvalue of the noisy K on sums of zero, by the power method. */
static double noisy_curvature(const runtime *rt, const descent_problem *p, const double *weights,
                              double *const *scratch) {
  const size_t size = p->set.size;
  const double reach = 1e3 * p->set.total; /* so far out that K w - m is all K w */
  double *const probe = scratch[0];
  double *const image = scratch[1];
  double norm = 0;
  rng stream = {1};
  for (size_t i = 0; i < size; i++) {
    image[i] = rng_uniform(&stream);
  }
  for (size_t round = 0;; round++) {
    double mean = 0;
    for (size_t i = 0; i < size; i++) {
      mean += image[i] / (double)size;
    }
    for (size_t i = 0; i < size; i++) {
      image[i] -= mean;
    }
    norm = sqrt(simd->dot(image, image, size));
    if (round == 6 || norm == 0) {
      return norm / reach;
    }
    memcpy(probe, weights, size * sizeof(double));
    add_scaled(probe, reach / norm, image, size);
    compute_slope(rt, p, 0, probe, image);
  }
}

/* Full momentum would add up the noise, so it is capped. The steps shrink like 1 / sqrt(k), and
 * the mean of the iterates converges where the iterates alone would not. */
descent_report descend_stochastic(const runtime *rt, const descent_problem *p,
                                  descent_workspace *work, double *weights) {
  enum { FIRST_WINDOW = 128, FULL_STEPS = 1000 };
  const size_t size = p->set.size;
  double *const slope = work->vectors[0];
  double *const ahead = work->vectors[1];
  double *const next = work->vectors[2];
  double *const last = work->vectors[3];
  double *const sum = work->vectors[4];
  if (work->curvature == 0) {
    work->curvature = 1.5 * noisy_curvature(rt, p, weights, work->vectors);
  }
  memcpy(ahead, weights, size * sizeof(double));
  memcpy(last, weights, size * sizeof(double));

  size_t halvings = 0;
  while (p->max_iterations >> (halvings + 1) >= FIRST_WINDOW) {
    halvings++;
  }
  descent_report report = {0, INFINITY};
  do {
    const size_t end = p->max_iterations >> halvings;
    memset(sum, 0, size * sizeof(double));
    for (size_t k = report.iterations; k < end; k++) {
      const double curvature =
          fmax(work->curvature, least_curvature(p)) * sqrt(1 + fraction(k, FULL_STEPS));
      compute_slope(rt, p, fraction(k, p->max_iterations), ahead, slope);
      proximal_step(p, &work->prox, curvature, ahead, slope, next);
      advance(last, next, fmin(fraction(k, k + 3), 0.97), size, ahead);
      add_scaled(sum, k >= end / 2 ? fraction(1, end - end / 2) : 0, next, size);
    }
    report = (descent_report){end, 0};
    for (size_t i = 0; i < size; i++) {
      report.residual += fabs(sum[i] - weights[i]) / (2 * p->set.total);
      weights[i] = fmin(sum[i], p->set.cap);
    }
  } while (halvings-- > 0 && report.residual > p->tolerance);
  return report;
}
