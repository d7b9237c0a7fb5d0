/* Entry points for the margins' terms: see R/kernel-margins.R. */
#include "kernel/margin_embedding.h"
#include "kernel/margin_sketch.h"
#include "r_convert.h"

#include <math.h>

/* Adds the weighted sums of each numeric coordinate, less `origin`, and of its square. */
static void add_powers(const point_set *x, int row, double weight, const double *origin,
                       double *sums, double *squares) {
  if (x->sparse) {
    const sparse_vector point = sparse_point(x, row);
    for (size_t e = 0; e < point.count; e++) {
      sums[point.at[e]] += weight * point.value[e];
      squares[point.at[e]] += weight * point.value[e] * point.value[e];
    }
    return;
  }
  const double *const point = point_at(x, row);
  for (size_t d = 0; d < numeric_dims(x); d++) {
    const double value = point[d] - origin[d];
    sums[d] += weight * value;
    squares[d] += weight * value * value;
  }
}

/* The weighted `centre` and `variance` of each numeric coordinate. Dense points count from the row
 * `near`, which spares digits. */
static SEXP point_moments(SEXP bound, SEXP weights, SEXP near, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, R_NilValue, weights);
  const size_t dims = numeric_dims(&k.x);
  const double *const origin =
      k.x.sparse ? ZEROS(&rt, double, dims) : kernel_point(&k, *as_rows(&rt, near, k.x.count));
  const char *names[] = {"centre", "variance", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  double *const centre = REAL(SET_VECTOR_ELT(out, 0, new_zeros(dims)));
  double *const variance = REAL(SET_VECTOR_ELT(out, 1, new_zeros(dims)));
  for (size_t row = 0; row < m.count; row++) {
    add_powers(&k.x, (int)row, measure_weight(&m, row), origin, centre, variance);
    runtime_poll(&rt, (double)stored_dims(&k.x));
  }
  for (size_t d = 0; d < dims; d++) {
    variance[d] = fmax(0, variance[d] - centre[d] * centre[d]);
    centre[d] += origin[d];
  }
  UNPROTECT(1);
  return out;
}

/* `norm` is the squared length of the centre. */
static double squared_distance(const point_set *x, int row, const double *centre, double norm) {
  if (x->sparse) {
    const sparse_vector point = sparse_point(x, row);
    const double own = simd->dot(point.value, point.value, point.count);
    return fmax(0, own - 2 * sparse_dot(point, centre) + norm);
  }
  const double *const point = point_at(x, row);
  double sum = 0;
  for (size_t d = 0; d < numeric_dims(x); d++) {
    sum += (point[d] - centre[d]) * (point[d] - centre[d]);
  }
  return sum;
}

/* The radius of each row, as simd/formula.h defines it. */
static SEXP point_radii(SEXP bound, SEXP terms, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const double *const centre = as_doubles(field(terms, "centre"), numeric_dims(&k.x));
  const double norm = simd->dot(centre, centre, numeric_dims(&k.x));
  const double lift = number_field(terms, "lift");
  SEXP out = PROTECT(new_zeros(k.x.count));
  double *const radii = REAL(out);
  for (size_t row = 0; row < k.x.count; row++) {
    radii[row] = sqrt(squared_distance(&k.x, (int)row, centre, norm) + lift * lift);
    runtime_poll(&rt, (double)stored_dims(&k.x));
  }
  UNPROTECT(1);
  return out;
}

/* Each column of a matrix, or a vector, in increasing order. No value is missing. */
static SEXP sorted_columns(SEXP matrix, SEXP context) {
  const runtime rt = as_runtime(context);
  const size_t count = (size_t)Rf_nrows(matrix);
  const size_t cells = (size_t)XLENGTH(matrix);
  as_doubles(matrix, cells);
  ranked *const order = ALLOCATE(&rt, ranked, 2 * count);
  keyed *const items = ALLOCATE(&rt, keyed, 2 * count);
  SEXP out = PROTECT(Rf_duplicate(matrix));
  for (size_t first = 0; first < cells; first += count) {
    sort_doubles(REAL(out) + first, count, order, items);
  }
  UNPROTECT(1);
  return out;
}

/* What the terms add to the mean embedding of all rows. */
static SEXP margin_embedding(SEXP bound, SEXP weights, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, R_NilValue, weights);
  margin_embedder embedder = margin_embedder_create(&rt, &k, m.count);
  SEXP out = PROTECT(new_zeros(m.count));
  add_margin_embedding(&rt, &embedder, &m, m.count, REAL(out));
  UNPROTECT(1);
  return out;
}

/* The sketch of weighted `rows`: see kernel/margin_sketch.h. */
static SEXP margin_sketch(SEXP bound, SEXP rows, SEXP weights, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, rows, weights);
  sketcher sketching = sketcher_create(&rt, &k);
  SEXP out = PROTECT(new_zeros(sketch_size(&k)));
  add_sketch(&rt, &sketching, &m, REAL(out));
  UNPROTECT(1);
  return out;
}

const R_CallMethodDef margin_calls[] = {
    CALL_ENTRY(point_moments, 4), CALL_ENTRY(point_radii, 3),    CALL_ENTRY(margin_embedding, 3),
    CALL_ENTRY(margin_sketch, 4), CALL_ENTRY(sorted_columns, 2), CALL_END};
