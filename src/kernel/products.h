/* Products with the Gram matrix that never store it. The sums have a fixed order, so they are
 * the same on any number of threads. */
#ifndef MMDQUANT_PRODUCTS_H
#define MMDQUANT_PRODUCTS_H

#include "kernel/kernel.h"

/* Weights on rows. NULL `rows` stands for 0, 1, 2 and so on; NULL `weights` for ones. */
typedef struct {
  const int *rows;
  const double *weights;
  size_t count;
  double scale; /* multiplies every weight */
} measure;

static inline int measure_row(const measure *m, size_t i) {
  return m->rows ? m->rows[i] : (int)i;
}

static inline double measure_weight(const measure *m, size_t i) {
  return m->weights ? m->scale * m->weights[i] : m->scale;
}

/* out[j] += sum_i weight_i k(row_i, slot j of `at`). */
void add_product(const runtime *rt, const kernel *k, const measure *m, const panel *at,
                 double *out);

/* The same in single precision, for weights on the `count` slots that were packed after the
 * panel's own. Its points must be dense. */
void add_product_of_rest(const runtime *rt, const kernel *k, const double *weights, size_t count,
                         const panel *at, double *out);

/* The same for a measure on the panel's own slots, at half the cost. Single precision takes a third
 * of that again, and errs by about 1e-8 of the kernel's size. */
void add_self_product(const runtime *rt, const kernel *k, const double *weights, const panel *at,
                      double *scratch, double *out);
size_t self_product_scratch(size_t count);

/* out[j + i * at->count] = k(rows[i], slot j of `at`). */
void fill_gram(const runtime *rt, const kernel *k, const int *rows, size_t count, const panel *at,
               double *out);

#endif
