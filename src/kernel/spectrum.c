/* Each law is a scale mixture of normals, so a squared length is built from two gamma variables:
 * one for the normal's norm and one for the scale. A good subset errs only at frequencies that
 * plain draws would seldom reach; the rungs stretch both variables towards those. */
#include "kernel/spectrum.h"

#include <float.h>
#include <math.h>

/* Each is chosen so that the top rung reaches a tail of probability about 1e-10. */
static void stretches(feature_kind kind, const double *shape, size_t rung, double *stretch) {
  const double height = fraction(rung, RUNGS - 1);
  stretch[0] = stretch[1] = 1;
  if (kind == UNIT_VARIANCE) {
    stretch[0] += height * height * (23 + 7 * sqrt(shape[0])) / shape[0];
  } else if (kind == GAMMA_VARIANCE) {
    const double shift = height * height * (14 + 4 * sqrt(fmin(shape[0], shape[1])));
    stretch[0] += shift / shape[0];
    stretch[1] += shift / shape[1];
  } else {
    stretch[1] = pow(1e-10, height / shape[1]);
  }
}

double spectrum_draw(const kernel *k, size_t n_dims, size_t rung, rng *stream, double *weight) {
  const feature_kind kind = FAMILIES[k->family].features;
  const double shape[2] = {(double)n_dims / 2, kind == UNIT_VARIANCE ? 1 : k->parameters[1]};
  double stretch[2];
  double gamma[2];
  stretches(kind, shape, rung, stretch);
  for (size_t i = 0; i < 2; i++) {
    gamma[i] = fmax(stretch[i] * rng_gamma(stream, shape[i]), DBL_MIN);
  }
  double density_ratio = 0;
  for (size_t other = 0; weight && other < RUNGS; other++) {
    stretches(kind, shape, other, stretch);
    density_ratio += exp(gamma[0] * (1 - 1 / stretch[0]) - shape[0] * log(stretch[0]) +
                         gamma[1] * (1 - 1 / stretch[1]) - shape[1] * log(stretch[1]));
  }
  if (weight) {
    *weight = RUNGS / density_ratio;
  }
  const double variance = kind == UNIT_VARIANCE    ? 1
                          : kind == GAMMA_VARIANCE ? 2 * gamma[1]
                                                   : shape[1] / gamma[1];
  return k->parameters[0] * sqrt(2 * gamma[0] * variance);
}
