/* Private random streams (SplitMix64), so that results do not depend on the thread count. */
#ifndef MMDQUANT_RNG_H
#define MMDQUANT_RNG_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t state;
} rng;

static inline uint64_t rng_bits(rng *stream) {
  stream->state += UINT64_C(0x9e3779b97f4a7c15);
  uint64_t bits = stream->state;
  bits = (bits ^ (bits >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27U)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31U);
}

/* The stream of task `index`. The parent does not advance. */
static inline rng rng_child(rng parent, size_t index) {
  parent.state = rng_bits(&parent) + index;
  return (rng){rng_bits(&parent)};
}

/* Never 0 or 1. */
static inline double rng_uniform(rng *stream) {
  return ((double)(int64_t)(rng_bits(stream) >> 12U) + 0.5) * 0x1p-52;
}

/* For a bound below 2^32. */
static inline size_t rng_below(rng *stream, size_t bound) {
  return (size_t)(((rng_bits(stream) >> 32U) * bound) >> 32U);
}

double rng_normal(rng *stream);
double rng_gamma(rng *stream, double shape);
double rng_gumbel(rng *stream);

/* Moves a random `count` of the `total` items to the front, in random order. */
void rng_draw(rng *stream, int *items, size_t total, size_t count);

#endif
