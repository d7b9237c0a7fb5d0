#include "base/rng.h"

#include <math.h>

double rng_normal(rng *stream) {
  for (;;) {
    const double x = 2 * rng_uniform(stream) - 1;
    const double y = 2 * rng_uniform(stream) - 1;
    const double radius = x * x + y * y;
    if (radius < 1) {
      return x * sqrt(-2 * log(radius) / radius);
    }
  }
}

/* Marsaglia and Tsang's rejection method, which needs a shape of at least 1. */
double rng_gamma(rng *stream, double shape) {
  const double shrink = shape < 1 ? pow(rng_uniform(stream), 1 / shape) : 1;
  const double mode = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (;;) {
    const double normal = rng_normal(stream);
    const double root = 1 + normal / sqrt(9 * mode);
    const double cube = root * root * root;
    if (root > 0 &&
        log(rng_uniform(stream)) < normal * normal / 2 + mode * (1 - cube + log(cube))) {
      return shrink * mode * cube;
    }
  }
}

double rng_gumbel(rng *stream) {
  return -log(-log(rng_uniform(stream)));
}

void rng_draw(rng *stream, int *items, size_t total, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const size_t j = i + rng_below(stream, total - i);
    const int drawn = items[j];
    items[j] = items[i];
    items[i] = drawn;
  }
}
