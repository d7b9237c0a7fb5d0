#include "weights/admm_start.h"

enum { STEPS = 40 };
#define OVER_RELAXATION 1.7

void guess_ties(const runtime *rt, const descent_problem *p, double *weights) {
  const size_t size = p->set.size;
  /* ADMM's parameter matches the clustered penalty's derivative over a typical weight. */
  const double rho = fmax(1e-6, p->lambda2 * (double)size * (double)size / p->set.total);
  descent_problem augmented = *p;
  augmented.lambda1 -= rho;
  face f;
  if (!face_factor_all(&f, rt, &augmented)) {
    return;
  }
  double *const dual = ZEROS(rt, double, size);
  double *const anchor = ZEROS(rt, double, size);
  double *const gradient = ALLOCATE(rt, double, size);
  face_extend(&f);
  for (size_t step = 0; step < STEPS; step++) {
    /* The smooth copy is a minimum for the old anchor, which gives its gradient with no product. */
    for (size_t i = 0; i < size; i++) {
      const double moved = weights[i] - dual[i] - anchor[i];
      anchor[i] += moved;
      gradient[i] = augmented.lambda1 * f.weights[i] - rho * moved;
    }
    face_refresh(&f, gradient);
    face_extend(&f);
    for (size_t i = 0; i < size; i++) {
      dual[i] += weights[i] + OVER_RELAXATION * (f.weights[i] - weights[i]);
      weights[i] = dual[i];
    }
    prox_combined(weights, &p->set, p->lambda2 / rho / 2, &f.prox);
    add_scaled(dual, -1, weights, size);
    runtime_poll(rt, 0.2 * (double)(size * size));
  }
}
