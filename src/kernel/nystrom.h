/* The Nystrom approximation: a measure of total weight 0 is known by its product with the kernel at
 * a few landmark rows, its `potential`. */
#ifndef MMDQUANT_NYSTROM_H
#define MMDQUANT_NYSTROM_H

#include "kernel/products.h"

typedef struct {
  panel rows;
  double *factor; /* L, where L L' is the Gram matrix centred on the first landmark */
} nystrom;

nystrom nystrom_create(const runtime *rt, const kernel *k, const int *rows, size_t count);

/* Both replace a potential. The inner product of two measures' features approximates theirs under
 * the kernel. The weights are on the landmarks, sum to 0, and have that same potential. */
void nystrom_features(const nystrom *basis, double *potential);
void nystrom_weights(const nystrom *basis, double *potential);

/* The inner products of `count` measures, whose potentials follow in turn. */
void nystrom_gram(const runtime *rt, const nystrom *basis, const double *potentials, size_t count,
                  double *gram);

#endif
