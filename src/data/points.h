/* Rows as points. A subset of them is an index into the same values. */
#ifndef MMDQUANT_POINTS_H
#define MMDQUANT_POINTS_H

#include "data/sparse.h"

typedef struct {
  size_t count;
  const int *index;            /* where each row is stored; NULL for 0, 1, 2 and so on */
  size_t dims;                 /* 0 for rows that are known only by their kernel values */
  const double *values;        /* stored row i starts at values[i * dims] */
  size_t coded;                /* the last `coded` coordinates are category codes */
  const double *mismatch;      /* the squared distance between two codes, for each of those */
  const sparse_matrix *sparse; /* if set, it has the points in place of `values` */
} point_set;

static inline int stored_row(const point_set *x, int row) {
  return x->index ? x->index[row] : row;
}

static inline const double *point_at(const point_set *x, int row) {
  return x->values + (size_t)stored_row(x, row) * x->dims;
}

static inline sparse_vector sparse_point(const point_set *x, int row) {
  return sparse_column(x->sparse, (size_t)stored_row(x, row));
}

/* How many coordinates a point stores, on average. */
static inline size_t stored_dims(const point_set *x) {
  return x->sparse ? ceil_div((size_t)x->sparse->start[x->sparse->width], x->sparse->width)
                   : x->dims;
}

static inline size_t numeric_dims(const point_set *x) {
  return x->dims - x->coded;
}

#endif
