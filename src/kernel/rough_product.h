/* Products with the Gram matrix in single precision, at a third of the cost. Their sums have a
 * fixed order. They err by about 1e-8 of the kernel's size times the weights' absolute sum. Most of
 * that comes from rounding the points of the panel, and so leaves the difference of two products at
 * the same panel. The kernel has coordinates, and no margins' terms. */
#ifndef MMDQUANT_ROUGH_PRODUCT_H
#define MMDQUANT_ROUGH_PRODUCT_H

#include "kernel/products.h"

typedef struct {
  float *points;
  double *sums;
} rough_workspace;

rough_workspace rough_create(const runtime *rt, const kernel *k);

static inline double rough_work(const kernel *k) {
  return kernel_work(k) / (k->x.sparse ? 1 : 3);
}

/* As add_product(), at a panel in single precision. Sparse points stay in double. */
void add_rough_product(const runtime *rt, const kernel *k, const measure *m, const panel *at,
                       const rough_workspace *work, double *out);

/* The same at a list of rows. NULL stands for 0, 1, 2 and so on. */
void add_rough_product_at(const runtime *rt, const kernel *k, const measure *m, const int *rows,
                          size_t count, double *out);

#endif
