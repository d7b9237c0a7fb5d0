/* Entry points for sparse tables, which come as a valid dgCMatrix. */
#include "data/sparse_columns.h"
#include "r_convert.h"

#include <limits.h>

static SEXP slot(SEXP x, const char *name) {
  return R_do_slot(x, Rf_install(name));
}

sparse_matrix as_sparse(SEXP x) {
  const int *const dim = INTEGER_RO(slot(x, "Dim"));
  return (sparse_matrix){(size_t)dim[0], (size_t)dim[1], INTEGER_RO(slot(x, "p")),
                         INTEGER_RO(slot(x, "i")), REAL_RO(slot(x, "x"))};
}

/* A matrix with the fields of `moments` down each column. */
static SEXP sparse_table_moments(SEXP table, SEXP weights, SEXP context) {
  const runtime rt = as_runtime(context);
  const sparse_matrix x = as_sparse(table);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, sizeof(moments) / sizeof(double), (int)x.width));
  sparse_moments(&rt, &x, as_doubles(weights, x.height), (moments *)REAL(out));
  UNPROTECT(1);
  return out;
}

static void encode_tables(const runtime *rt, SEXP tables, SEXP axes, size_t *next, int *at,
                          double *value) {
  const size_t dims = (size_t)Rf_xlength(field(axes, "centre"));
  const double *const centre = as_doubles(field(axes, "centre"), dims);
  const double *const spread = as_doubles(field(axes, "spread"), dims);
  const double *const fill = as_doubles(field(axes, "fill"), dims);
  const double *const zero = as_doubles(field(axes, "zero"), dims);
  const int *const marker = LOGICAL_RO(field(axes, "marker"));
  sparse_coordinate *const coordinates = ALLOCATE(rt, sparse_coordinate, dims);
  for (R_xlen_t t = 0; t < XLENGTH(tables); t++) {
    const sparse_matrix x = as_sparse(field(VECTOR_ELT(tables, t), "cells"));
    const int *const columns = as_rows(rt, field(VECTOR_ELT(tables, t), "columns"), x.width);
    for (size_t d = 0; d < dims; d++) {
      coordinates[d] = (sparse_coordinate){
          {.centre = centre[d], .spread = spread[d], .fill = fill[d], .marker = marker[d]},
          (size_t)columns[d],
          zero[d]};
    }
    encode_sparse_rows(rt, &x, coordinates, dims, next, at, value);
    next += x.height;
  }
}

/* The slots `p`, `i` and `x` of a matrix with a column for each of the `rows` of all `tables`, or
 * NULL if it would have too many entries. A table is its `cells` and each axis's `columns`. */
static SEXP encode_sparse(SEXP tables, SEXP axes, SEXP rows, SEXP context) {
  const runtime rt = as_runtime(context);
  const size_t count = (size_t)Rf_asReal(rows);
  size_t *const next = ZEROS(&rt, size_t, count);
  encode_tables(&rt, tables, axes, next, NULL, NULL);
  const char *names[] = {"p", "i", "x", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  int *const start = INTEGER(SET_VECTOR_ELT(out, 0, Rf_allocVector(INTSXP, (R_xlen_t)count + 1)));
  size_t total = 0;
  for (size_t row = 0; row < count; row++) {
    start[row] = (int)min_size(total, INT_MAX);
    total += next[row];
    next[row] = (size_t)start[row];
  }
  if (total <= INT_MAX) {
    start[count] = (int)total;
    int *const at = INTEGER(SET_VECTOR_ELT(out, 1, Rf_allocVector(INTSXP, (R_xlen_t)total)));
    double *const value = REAL(SET_VECTOR_ELT(out, 2, Rf_allocVector(REALSXP, (R_xlen_t)total)));
    encode_tables(&rt, tables, axes, next, at, value);
  }
  UNPROTECT(1);
  return total <= INT_MAX ? out : R_NilValue;
}

const R_CallMethodDef sparse_calls[] = {CALL_ENTRY(sparse_table_moments, 3),
                                        CALL_ENTRY(encode_sparse, 4), CALL_END};
