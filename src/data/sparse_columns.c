#include "data/sparse_columns.h"

#include <math.h>

/* The weight of some rows, and how many of them have any. */
typedef struct {
  double mass, count;
} share;

static share share_outside(sparse_vector cells, const double *weights, size_t rows) {
  share outside = {0, 0};
  for (size_t row = 0, e = 0; row < rows; row++) {
    const bool stored = e < cells.count && (size_t)cells.at[e] == row;
    const double weight = stored ? 0 : weights ? weights[row] : 1;
    outside = (share){outside.mass + weight, outside.count + (weight > 0)};
    e += stored;
  }
  return outside;
}

/* A column's zeros count as one more cell, which has the weight of them all. */
void sparse_moments(const runtime *rt, const sparse_matrix *x, const double *weights,
                    moments *out) {
  const share all = share_outside((sparse_vector){0, NULL, NULL}, weights, x->height);
  double *const values = ALLOCATE(rt, double, x->height);
  double *const masses = ALLOCATE(rt, double, x->height);
  for (size_t j = 0; j < x->width; j++) {
    const sparse_vector cells = sparse_column(x, j);
    share zeros = all;
    for (size_t e = 0; e < cells.count; e++) {
      values[e] = cells.value[e];
      masses[e] = weights ? weights[cells.at[e]] : 1;
      zeros = (share){zeros.mass - masses[e], zeros.count - (masses[e] > 0)};
    }
    const bool has_zeros = cells.count < x->height;
    if (has_zeros) {
      /* So small a remainder has lost its digits. */
      if (zeros.count > 0 && zeros.mass < 1e-4 * all.mass) {
        zeros = share_outside(cells, weights, x->height);
      }
      values[cells.count] = 0;
      masses[cells.count] = zeros.count > 0 ? zeros.mass : 0;
    }
    out[j] = column_moments(rt, &(column){.type = STORED_DOUBLE, .data = values}, masses,
                            cells.count + has_zeros);
    if (out[j].infinite_row > 0) {
      out[j].infinite_row = cells.at[(size_t)out[j].infinite_row - 1] + 1;
    }
    out[j].count += fmax(zeros.count - 1, 0);
  }
}

static void encode_values(const runtime *rt, coordinate rule, const double *values, size_t count,
                          double *out) {
  rule.source = (column){.type = STORED_DOUBLE, .data = values};
  encode_rows(rt, &rule, 1, count, out);
}

void encode_sparse_rows(const runtime *rt, const sparse_matrix *x,
                        const sparse_coordinate *coordinates, size_t dims, size_t *next, int *at,
                        double *value) {
  double *const encoded = ALLOCATE(rt, double, x->height);
  for (size_t d = 0; d < dims; d++) {
    const sparse_vector cells = sparse_column(x, coordinates[d].column);
    double zero = 0;
    encode_values(rt, coordinates[d].rule, &coordinates[d].zero, 1, &zero);
    encode_values(rt, coordinates[d].rule, cells.value, cells.count, encoded);
    /* Only a centred column has a coordinate in the rows that it does not store. */
    const size_t visited = zero == 0 ? cells.count : x->height;
    for (size_t i = 0, e = 0; i < visited; i++) {
      const size_t row = zero == 0 ? (size_t)cells.at[i] : i;
      const double place = e < cells.count && (size_t)cells.at[e] == row ? encoded[e++] : zero;
      if (at && place != 0) {
        at[next[row]] = (int)d;
        value[next[row]] = place;
      }
      next[row] += place != 0;
    }
    runtime_poll(rt, 10 * (double)visited);
  }
}
