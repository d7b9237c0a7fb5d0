/* Linear constraints A w = 0 on the weights, as the terms 2 u'A w + rho |A w|^2 of an augmented
 * Lagrangian. They turn the Gram matrix into K + rho A'A, and the embedding into m - A'u. */
#ifndef MMDQUANT_MOMENT_TERMS_H
#define MMDQUANT_MOMENT_TERMS_H

#include "kernel/products.h"

typedef struct {
  size_t count;         /* of constraints; it may be 0 */
  const double *values; /* A: each row's `count` values are together */
  double rho;
  double *multipliers, *scratch;
} moment_terms;

static inline const double *moments_at(const moment_terms *t, int row) {
  return t->values + (size_t)row * t->count;
}

static inline double moment_norm2(const moment_terms *t, int row) {
  return simd->dot(moments_at(t, row), moments_at(t, row), t->count);
}

/* out = A m, for a measure on the panel's slots. */
void moment_residual(const moment_terms *t, const panel *rows, const measure *m, double *out);

/* out += factor A'vector, at the panel's rows. */
void add_moment_product(const runtime *rt, const moment_terms *t, const panel *rows, double factor,
                        const double *vector, double *out);

/* out += rho A'A m. */
void add_moment_columns(const runtime *rt, const moment_terms *t, const panel *rows,
                        const measure *m, double *out);

#endif
