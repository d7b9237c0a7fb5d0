/* A sparse table's columns: their moments, and the points made from them. */
#ifndef MMDQUANT_SPARSE_COLUMNS_H
#define MMDQUANT_SPARSE_COLUMNS_H

#include "data/columns.h"
#include "data/sparse.h"

/* The moments of every column, with its zeros. NULL `weights` are all 1. */
void sparse_moments(const runtime *rt, const sparse_matrix *x, const double *weights, moments *out);

/* A coordinate of the table's `column`, in which a cell that is not stored holds `zero`. */
typedef struct {
  coordinate rule;
  size_t column;
  double zero;
} sparse_coordinate;

/* Row i of `x` puts its coordinates that are not 0 at next[i] and on, and advances next[i]. With a
 * NULL `at` it only advances. */
void encode_sparse_rows(const runtime *rt, const sparse_matrix *x,
                        const sparse_coordinate *coordinates, size_t dims, size_t *next, int *at,
                        double *value);

#endif
