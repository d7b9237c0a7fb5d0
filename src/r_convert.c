#include "r_convert.h"

#include "kernel/lookup.h"
#include "kernel/margin_sketch.h"

#include <string.h>

SEXP field(SEXP list, const char *name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) {
      return VECTOR_ELT(list, i);
    }
  }
  return R_NilValue;
}

double number_field(SEXP list, const char *name) {
  const double value = Rf_asReal(field(list, name));
  if (ISNAN(value)) {
    Rf_error("Internal error: `%s` is not a number.", name);
  }
  return value;
}

size_t count_field(SEXP list, const char *name) {
  return (size_t)number_field(list, name);
}

const double *as_doubles(SEXP vector, size_t length) {
  if (Rf_isNull(vector)) {
    return NULL;
  }
  if (!Rf_isReal(vector) || (size_t)Rf_xlength(vector) != length) {
    Rf_error("Internal error: a vector has the wrong type or length.");
  }
  return REAL_RO(vector);
}

SEXP new_row_numbers(const int *rows, size_t count) {
  SEXP numbers = Rf_allocVector(INTSXP, (R_xlen_t)count);
  int *const from_one = INTEGER(numbers);
  for (size_t i = 0; i < count; i++) {
    from_one[i] = rows[i] + 1;
  }
  return numbers;
}

static void lookup_in_r(const void *source, const int *a, size_t a_count, const int *b,
                        size_t b_count, double *out) {
  SEXP columns = PROTECT(new_row_numbers(b, b_count));
  SEXP rows = PROTECT(new_row_numbers(a, a_count));
  SEXP call = PROTECT(Rf_lang3(*(const SEXP *)source, columns, rows));
  const double *const values = as_doubles(PROTECT(evaluate(call)), a_count * b_count);
  for (size_t i = 0; i < a_count; i++) {
    memcpy(out + i * SPAN, values + i * b_count, b_count * sizeof(double));
  }
  UNPROTECT(4);
}

static void set_lookup(runtime *rt, SEXP bound, kernel *k) {
  if (k->family == KERNEL_CALLBACK) {
    SEXP *const callback = ALLOCATE(rt, SEXP, 1);
    *callback = field(bound, "callback");
    k->lookup = lookup_in_r;
    k->source = callback;
    rt->threads = 1;
    return;
  }
  const size_t rows = count_field(bound, "stored_rows");
  const bool square = Rf_isMatrix(field(bound, "stored"));
  stored_kernel *const source = ALLOCATE(rt, stored_kernel, 1);
  *source = (stored_kernel){
      as_doubles(field(bound, "stored"), square ? rows * rows : rows * (rows - 1) / 2), rows,
      number_field(bound, "offset"), number_field(bound, "gain")};
  k->lookup = square ? lookup_square : lookup_triangle;
  k->source = source;
}

const int *as_rows(const runtime *rt, SEXP rows, size_t limit) {
  if (Rf_isNull(rows)) {
    return NULL;
  }
  const int *const from_one = INTEGER_RO(rows);
  int *const from_zero = ALLOCATE(rt, int, (size_t)XLENGTH(rows));
  for (R_xlen_t i = 0; i < XLENGTH(rows); i++) {
    if (from_one[i] < 1 || (size_t)from_one[i] > limit) {
      Rf_error("Internal error: a row number is out of range.");
    }
    from_zero[i] = from_one[i] - 1;
  }
  return from_zero;
}

kernel_family as_family(SEXP name) {
  size_t family = 0;
  while (family < KERNEL_FAMILIES && strcmp(CHAR(Rf_asChar(name)), FAMILIES[family].name) != 0) {
    family++;
  }
  return (kernel_family)family;
}

/* `k` has its points already. */
static const margin_terms *as_margins(const runtime *rt, SEXP margins, const kernel *k,
                                      size_t stored_rows) {
  if (Rf_isNull(margins)) {
    return NULL;
  }
  const double *const columns = as_doubles(field(margins, "columns"), k->x.dims);
  float *const columns_f32 = columns ? ALLOCATE(rt, float, k->x.dims) : NULL;
  for (size_t d = 0; columns && d < k->x.dims; d++) {
    columns_f32[d] = (float)columns[d];
  }
  const size_t lines =
      1 + (columns && count_field(margins, "brief") == 0 ? numeric_dims(&k->x) : 0);
  margin_terms *const terms = ALLOCATE(rt, margin_terms, 1);
  *terms =
      (margin_terms){.weights = {columns, columns_f32, number_field(margins, "radius"),
                                 number_field(margins, "means"), number_field(margins, "moments")},
                     .centre = as_doubles(field(margins, "centre"), numeric_dims(&k->x)),
                     .lift = number_field(margins, "lift"),
                     .radii = as_doubles(field(margins, "radii"), stored_rows),
                     .knots = as_doubles(field(margins, "knots"), KNOTS * lines),
                     .lines = lines,
                     .brief_presample = count_field(margins, "brief_presample") > 0};
  return terms;
}

kernel as_kernel(runtime *rt, SEXP bound) {
  kernel k = {.family = as_family(field(bound, "family")), .x.count = count_field(bound, "rows")};
  SEXP values = field(bound, "values");
  const bool looked_up = k.family == KERNEL_STORED || k.family == KERNEL_CALLBACK;
  if (Rf_isNull(values) ? !looked_up : !has_formula(k.family)) {
    Rf_error("Internal error: no code computes this family of kernels.");
  }
  if (Rf_isNull(values)) {
    k.x.index = as_rows(rt, field(bound, "index"), count_field(bound, "stored_rows"));
    set_lookup(rt, bound, &k);
    return k;
  }
  k.parameters = as_doubles(field(bound, "parameters"), k.family == KERNEL_PRODUCT ? 5 : 2);
  if (Rf_isS4(values)) {
    sparse_matrix *const points = ALLOCATE(rt, sparse_matrix, 1);
    *points = as_sparse(values);
    k.x.index = as_rows(rt, field(bound, "index"), points->width);
    k.x.dims = points->height;
    k.x.sparse = points;
    k.sparse_work = number_field(bound, "sparse_work");
    k.margins = as_margins(rt, field(bound, "margins"), &k, points->width);
    return k;
  }
  k.x.index = as_rows(rt, field(bound, "index"), (size_t)Rf_ncols(values));
  k.x.dims = (size_t)Rf_nrows(values);
  k.x.values = as_doubles(values, k.x.dims * (k.x.index ? (size_t)Rf_ncols(values) : k.x.count));
  k.x.coded = (size_t)Rf_xlength(field(bound, "mismatch"));
  k.x.mismatch = as_doubles(field(bound, "mismatch"), k.x.coded);
  k.margins = as_margins(rt, field(bound, "margins"), &k, (size_t)Rf_ncols(values));
  return k;
}

rng as_stream(SEXP seed) {
  return rng_child((rng){(uint64_t)Rf_asInteger(seed)}, 0);
}

measure as_measure(const runtime *rt, const kernel *k, SEXP rows, SEXP weights) {
  const size_t count = Rf_isNull(rows) ? k->x.count : (size_t)Rf_xlength(rows);
  return (measure){as_rows(rt, rows, k->x.count), as_doubles(weights, count), count,
                   Rf_isNull(weights) ? fraction(1, max_size(1, count)) : 1};
}

panel as_panel(const runtime *rt, const kernel *k, SEXP rows) {
  const measure m = as_measure(rt, k, rows, R_NilValue);
  return panel_of(rt, k, m.rows, m.count);
}

SEXP new_zeros(size_t length) {
  SEXP zeros = Rf_allocVector(REALSXP, (R_xlen_t)length);
  for (size_t i = 0; i < length; i++) {
    REAL(zeros)[i] = 0;
  }
  return zeros;
}
