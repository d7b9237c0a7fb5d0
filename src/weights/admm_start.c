#include "weights/admm_start.h"

#include "simd/simd.h"

#include <math.h>

enum { STEPS = 40 };
#define OVER_RELAXATION 1.7

void guess_ties(const runtime *rt, const descent_problem *p, double *weights) {
  const size_t size = p->set.size;
  /* The spring between the two copies matches the penalty's slope over a typical weight. */
  const double spring = fmax(1e-6, p->lambda2 * (double)size * (double)size / p->set.total);
  descent_problem stiffened = *p;
  stiffened.lambda1 -= spring;
  prox_workspace prox = prox_create(rt, size);
  face f;
  if (!face_factor_all(&f, rt, &stiffened, &prox)) {
    return;
  }
  double *const dual = ZEROS(rt, double, size);
  double *const anchor = ZEROS(rt, double, size);
  double *const slope = ALLOCATE(rt, double, size);
  face_extend(&f);
  for (size_t step = 0; step < STEPS; step++) {
    /* The smooth copy is a minimum for the old anchor, which gives its slope with no product. */
    for (size_t i = 0; i < size; i++) {
      const double moved = weights[i] - dual[i] - anchor[i];
      anchor[i] += moved;
      slope[i] = stiffened.lambda1 * f.weights[i] - spring * moved;
    }
    face_refresh(&f, slope);
    face_extend(&f);
    for (size_t i = 0; i < size; i++) {
      dual[i] += weights[i] + OVER_RELAXATION * (f.weights[i] - weights[i]);
      weights[i] = dual[i];
    }
    prox_combined(weights, &p->set, p->lambda2 / spring / 2, &prox);
    add_scaled(dual, -1, weights, size);
    runtime_poll(rt, 0.2 * (double)(size * size));
  }
}
