#include "weights/descent.h"

#include <float.h>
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

/* One proximal step of length 1 / (2 curvature). Removing the gradient's level changes nothing on
 * the simplex, and keeps the digits of a long step. */
static void proximal_step(const descent_problem *p, prox_workspace *prox, double curvature,
                          const double *from, const double *gradient, double *to) {
  const double growth = 1 + p->lambda1 / curvature;
  const double length = 1 / curvature;
  const double level = simd->dot(from, gradient, p->set.size) / p->set.total;
  for (size_t i = 0; i < p->set.size; i++) {
    to[i] = growth * from[i] - length * (gradient[i] - level);
  }
  prox_combined(to, &p->set, p->lambda2 * length / 2, prox);
}

double stationarity(const descent_problem *p, prox_workspace *prox, const double *weights,
                    const double *gradient, double *scratch) {
  proximal_step(p, prox, 1, weights, gradient, scratch);
  double largest = 0;
  for (size_t i = 0; i < p->set.size; i++) {
    const double step = fabs(scratch[i] - weights[i]);
    largest = step > largest ? step : largest;
  }
  return 2 * largest;
}

/* Steps longer than this gain nothing, and would lose the weights to rounding. */
static double least_curvature(const descent_problem *p) {
  return fmax(1e-12, 1e-3 * fmax(p->lambda1, p->lambda2 * (double)p->set.size / p->set.total));
}

static descent_report descend_exact(const runtime *rt, const descent_problem *p,
                                    descent_workspace *work, double *weights) {
  const size_t size = p->set.size;
  double *const gradient = work->vectors[0];
  double *const ahead = work->vectors[1];
  double *const ahead_gradient = work->vectors[2];
  double *const next = work->vectors[3];
  double *const next_gradient = work->vectors[4];
  compute_gradient(rt, &p->gradient, weights, gradient);
  memcpy(ahead, weights, size * sizeof(double));
  memcpy(ahead_gradient, gradient, size * sizeof(double));

  descent_report report = {0, INFINITY};
  double curvature = work->curvature > 0 ? work->curvature : 1;
  size_t run = 0;
  while (report.iterations < p->max_iterations && report.residual > p->tolerance) {
    report.iterations++;
    curvature = fmax(curvature, least_curvature(p));
    proximal_step(p, &work->prox, curvature, ahead, ahead_gradient, next);
    compute_gradient(rt, &p->gradient, next, next_gradient);

    double squared = DBL_MIN;
    double curvature_along = 0;
    double largest = 0;
    double along = 0;
    for (size_t i = 0; i < size; i++) {
      const double step = next[i] - ahead[i];
      squared += step * step;
      curvature_along += step * (next_gradient[i] - ahead_gradient[i]);
      along += step * (next[i] - weights[i]);
      largest = fabs(step) > largest ? fabs(step) : largest;
    }
    /* On a sparse face K's curvature is far below its top eigenvalue, so the step adapts. */
    if (curvature_along > curvature * squared && largest > DBL_EPSILON * p->set.total) {
      curvature = fmax(1.5 * curvature, curvature_along / squared);
      continue;
    }
    report.residual = 2 * curvature * largest;
    curvature *= 0.95;
    run = along < 0 ? 0 : run + 1; /* restart when momentum works against the step */
    const double momentum = fraction(run, run + 3);
    advance(weights, next, momentum, size, ahead);
    advance(gradient, next_gradient, momentum, size, ahead_gradient); /* the gradient is linear */
  }
  work->curvature = curvature;
  return report;
}

/* Centres the values of the rows in use, clears the others, and returns the norm. */
static double restrict_to(const double *used, size_t size, double *values) {
  double sum = 0;
  size_t count = 0;
  for (size_t i = 0; i < size; i++) {
    sum += used[i] > 0 ? values[i] : 0;
    count += used[i] > 0;
  }
  for (size_t i = 0; i < size; i++) {
    values[i] = used[i] > 0 ? values[i] - sum / (double)count : 0;
  }
  return sqrt(simd->dot(values, values, size));
}

/* A bound on the noisy K's top eigenvalue on sums of zero over the rows in use, by the power
 * method. The probe is so far out that K w - m is all K w. */
static double noisy_curvature(const runtime *rt, const descent_problem *p, const double *used,
                              double *probe, double *image) {
  enum { ROUNDS = 6 };
  const size_t size = p->set.size;
  const double radius = 1e3 * p->set.total;
  rng stream = {1};
  for (size_t i = 0; i < size; i++) {
    image[i] = rng_uniform(&stream);
  }
  double norm = restrict_to(used, size, image);
  for (size_t round = 0; round < ROUNDS && norm > 0; round++) {
    for (size_t i = 0; i < size; i++) {
      probe[i] = p->set.total / (double)size + radius / norm * image[i];
    }
    compute_gradient(rt, &p->gradient, probe, image);
    norm = restrict_to(used, size, image);
  }
  return 1.5 * norm / radius;
}

/* The mean of all noisy gradients, each extrapolated to the point `at`. The noise of a product
 * grows with the vector, so the `variance` is counted in squared lengths. */
typedef struct {
  double *at, *gradient;
  double variance;
} running_gradient;

/* The gradient is linear, so one draw beyond `to` both moves the mean there and adds to it. Returns
 * the draw's share: the one that leaves the least variance, but no less than `least`. */
static double update_mean(const runtime *rt, const descent_problem *p, double least,
                          const double *to, running_gradient *mean, double *draw) {
  const size_t size = p->set.size;
  double moved = mean->variance;
  double fresh = DBL_MIN;
  for (size_t i = 0; i < size; i++) {
    moved += (to[i] - mean->at[i]) * (to[i] - mean->at[i]);
    fresh += (to[i] - p->gradient.noisy->anchor[i]) * (to[i] - p->gradient.noisy->anchor[i]);
  }
  const double share = fmax(least, moved / (moved + fresh));
  mean->variance = (1 - share) * (1 - share) * moved + share * share * fresh;
  for (size_t i = 0; i < size; i++) {
    mean->at[i] = to[i] + (1 / share - 1) * (to[i] - mean->at[i]);
  }
  compute_gradient(rt, &p->gradient, mean->at, draw);
  for (size_t i = 0; i < size; i++) {
    mean->gradient[i] += share * (draw[i] - mean->gradient[i]);
    mean->at[i] = to[i];
  }
  return share;
}

/* The noise in the mean gradient tends to 0, so the iterates converge, with their zeros and ties. A
 * restart cannot be judged under noise, so the momentum is capped instead. */
static descent_report descend_stochastic(const runtime *rt, const descent_problem *p,
                                         descent_workspace *work, double *weights) {
  enum { FIRST_WINDOW = 128, REVIEW = 64 };
  const size_t size = p->set.size;
  running_gradient mean = {.at = work->vectors[0], .gradient = work->vectors[3]};
  double *const ahead = work->vectors[1];
  double *const next = work->vectors[2];
  double *const halfway = work->vectors[4];
  double *const used = work->vectors[5];
  double *const scratch = work->vectors[6];
  for (size_t i = 0; i < size; i++) {
    ahead[i] = mean.at[i] = halfway[i] = weights[i];
    mean.gradient[i] = 0;
    used[i] = 1;
  }
  if (work->curvature == 0) {
    work->curvature = noisy_curvature(rt, p, used, next, scratch);
  }
  memset(used, 0, size * sizeof(double));

  size_t halvings = 0;
  while (p->max_iterations >> (halvings + 1) >= FIRST_WINDOW) {
    halvings++;
  }
  descent_report report = {0, INFINITY};
  double damping = 1;
  do {
    const size_t end = p->max_iterations >> halvings;
    for (size_t k = report.iterations; k < end; k++) {
      /* K has less curvature on fewer rows, so the steps grow as the support shrinks. */
      if (k > 0 && k % REVIEW == 0) {
        work->curvature = fmax(work->curvature / 2, noisy_curvature(rt, p, used, next, scratch));
        memset(used, 0, size * sizeof(double));
      }
      const double least = fraction(2, k + 2);
      const double share = update_mean(rt, p, least, ahead, &mean, scratch);
      /* Moves add noise, which can cause more moves. Shorter steps damp that. */
      damping = fmax(1, damping * (share > least + 0.2 * sqrt(least) ? 1.02 : 0.995));
      proximal_step(p, &work->prox, fmax(work->curvature, least_curvature(p)) * damping, ahead,
                    mean.gradient, next);
      advance(weights, next, fmin(fraction(k, k + 3), 0.99), size, ahead);
      add_scaled(used, 1, weights, size);
    }
    report = (descent_report){end, 0};
    for (size_t i = 0; i < size; i++) {
      report.residual += fabs(weights[i] - halfway[i]) / (2 * p->set.total);
      halfway[i] = weights[i];
    }
  } while (halvings-- > 0 && report.residual > p->tolerance);
  return report;
}

descent_report descend(const runtime *rt, const descent_problem *p, descent_workspace *work,
                       double *weights) {
  return (p->gradient.noisy ? descend_stochastic : descend_exact)(rt, p, work, weights);
}
