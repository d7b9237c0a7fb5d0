/* Half the gradient of the squared MMD in the weights, K w - m, in three ways. */
#ifndef MMDQUANT_GRADIENT_H
#define MMDQUANT_GRADIENT_H

#include "kernel/random_features.h"

typedef struct {
  void (*compute)(const runtime *rt, void *state, const double *weights, double *out);
  void *state;
  /* out += K times the measure. This and the embedding m are NULL for a noisy gradient. */
  void (*add_columns)(const runtime *rt, const void *state, const measure *m, double *out);
  const double *embedding;
  const double *anchor; /* the weights at which a noisy gradient has no noise */
} gradient;

typedef struct {
  size_t size;
  const double *gram, *embedding;
} dense_state;

typedef struct {
  const kernel *k;
  panel points; /* all rows, in order */
  const double *embedding;
} matrix_free_state;

/* Fresh features estimate K (w - anchor). The noise shrinks as the weights near the anchor. */
typedef struct {
  features basis;
  size_t draws; /* features for each gradient */
  rng stream;
  const int *rows;
  size_t size;
  const double *anchor, *at_anchor; /* weights, and the gradient there (NULL for zero) */
  double *difference, *sketch;
} stochastic_state;

gradient dense_gradient(dense_state *state);
gradient matrix_free_gradient(matrix_free_state *state);
gradient stochastic_gradient(stochastic_state *state);
stochastic_state stochastic_create(const runtime *rt, const features *basis, size_t draws,
                                   size_t capacity);

#endif
