/* Sparse matrices and vectors. */
#ifndef MMDQUANT_SPARSE_H
#define MMDQUANT_SPARSE_H

#include "base/runtime.h"

/* Compressed columns. As points, each column is one point, and `at` are its coordinates. */
typedef struct {
  size_t height, width;
  const int *start; /* column j has the entries from start[j] to start[j + 1] */
  const int *at;    /* increasing within a column */
  const double *value;
} sparse_matrix;

typedef struct {
  size_t count;
  const int *at;
  const double *value;
} sparse_vector;

static inline sparse_vector sparse_column(const sparse_matrix *x, size_t j) {
  const int from = x->start[j];
  return (sparse_vector){(size_t)(x->start[j + 1] - from), x->at + from, x->value + from};
}

double sparse_dot(sparse_vector a, const double *dense);
void sparse_add(double *dense, double factor, sparse_vector a);
double sparse_squared_distance(sparse_vector a, sparse_vector b);

#endif
