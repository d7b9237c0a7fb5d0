/* Entry points for kernel values and products with the Gram matrix. */
#include "r_convert.h"
#include "kernel/median.h"
#include "kernel/nearest.h"
#include "kernel/random_features.h"

#include <string.h>

static SEXP gram(SEXP bound, SEXP rows, SEXP columns, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const panel down = as_panel(&rt, &k, rows);
  const panel across = as_panel(&rt, &k, columns);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)down.count, (int)across.count));
  fill_gram(&rt, &k, across.rows, across.count, &down, REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP diagonal(SEXP bound, SEXP rows, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure at = as_measure(&rt, &k, rows, R_NilValue);
  int *const listed = ALLOCATE(&rt, int, at.count);
  for (size_t i = 0; i < at.count; i++) {
    listed[i] = measure_row(&at, i);
  }
  panel tile = panel_create(&rt, &k, BLOCK_ROWS, F64);
  SEXP out = PROTECT(new_zeros(at.count));
  kernel_diagonal(&k, listed, at.count, &tile, REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP product(SEXP bound, SEXP rows, SEXP weights, SEXP at_rows, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, rows, weights);
  const panel at = as_panel(&rt, &k, at_rows);
  SEXP out = PROTECT(new_zeros(at.count));
  add_product(&rt, &k, &m, &at, REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP self_product(SEXP bound, SEXP rows, SEXP weights, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, rows, weights);
  const panel at = as_panel(&rt, &k, rows);
  double *const each = ALLOCATE(&rt, double, m.count);
  for (size_t i = 0; i < m.count; i++) {
    each[i] = measure_weight(&m, i);
  }
  double *const scratch = ALLOCATE(&rt, double, self_product_scratch(at.count));
  SEXP out = PROTECT(new_zeros(at.count));
  add_self_product(&rt, &k, each, &at, scratch, REAL(out));
  UNPROTECT(1);
  return out;
}

/* For each of the `rows`, its nearest position in `among`, or the `squared` distance to it. */
static SEXP nearest(SEXP bound, SEXP among, SEXP rows, SEXP squared, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const panel members = as_panel(&rt, &k, among);
  const size_t count = (size_t)XLENGTH(rows);
  int *const slots = ALLOCATE(&rt, int, count);
  const bool measured = Rf_asLogical(squared);
  SEXP distances = PROTECT(new_zeros(measured ? count : 0));
  nearest_slots(&rt, &k, as_rows(&rt, rows, k.x.count), count, &members, slots,
                measured ? REAL(distances) : NULL);
  UNPROTECT(1);
  return measured ? distances : new_row_numbers(slots, count);
}

/* For each of a few `rows`, the least gap in a radial kernel to one that is no copy of it. */
static SEXP nearest_gaps(SEXP bound, SEXP rows, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const panel at = as_panel(&rt, &k, rows);
  SEXP out = PROTECT(new_zeros(at.count));
  least_gaps(&rt, &k, &at, REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP median_gap(SEXP bound, SEXP rows, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const panel at = as_panel(&rt, &k, rows);
  return Rf_ScalarReal(median_distance(&rt, &k, &at));
}

/* Independent estimates, one a row, of the squared MMD from the first of `measures` to each of the
 * others. A measure is a list of `rows` and `weights`. */
static SEXP estimates(SEXP bound, SEXP measures, SEXP batches, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const size_t count = (size_t)Rf_xlength(measures);
  const size_t rounds = (size_t)Rf_asInteger(batches);
  measure *const m = ALLOCATE(&rt, measure, count);
  for (size_t i = 0; i < count; i++) {
    SEXP one = VECTOR_ELT(measures, (R_xlen_t)i);
    m[i] = as_measure(&rt, &k, field(one, "rows"), field(one, "weights"));
  }
  m[0].scale = -m[0].scale;
  rng stream = as_stream(seed);
  features basis = features_create(&rt, &k, k.x.count, true);
  const size_t size = features_sketch_size(&basis);
  double *const target = ALLOCATE(&rt, double, size);
  double *const sketch = ALLOCATE(&rt, double, size);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)(rounds * MAX_GROUPS), (int)count - 1));
  for (size_t round = 0; round < rounds; round++) {
    features_draw(&basis, MAX_GROUPS, &stream);
    memset(target, 0, size * sizeof(double));
    features_add(&rt, &basis, m, target);
    for (size_t i = 1; i < count; i++) {
      memcpy(sketch, target, size * sizeof(double));
      features_add(&rt, &basis, m + i, sketch);
      features_norms(&basis, sketch, REAL(out) + ((i - 1) * rounds + round) * MAX_GROUPS);
    }
  }
  UNPROTECT(1);
  return out;
}

/* NULL if no family has that name. */
static SEXP family_traits_of(SEXP name) {
  if (as_family(name) == KERNEL_FAMILIES) {
    return R_NilValue;
  }
  const family_traits t = FAMILIES[as_family(name)];
  const double values[] = {t.radial, t.smooth, t.features != NO_FEATURES, t.work, t.work_per_dim};
  const char *names[] = {"radial", "smooth", "features", "work", "work_per_dim", ""};
  SEXP out = Rf_mkNamed(REALSXP, names);
  memcpy(REAL(out), values, sizeof values);
  return out;
}

/* Switches to the instruction set of that `name`, if any. Returns those that could be used, the
 * fastest first, with the one in use as the attribute `active`. */
static SEXP instruction_sets(SEXP name) {
  size_t count = 0;
  while (simd_available(count)) {
    count++;
  }
  SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
  for (size_t rank = 0; rank < count; rank++) {
    const simd_table *const table = simd_available(rank);
    SET_STRING_ELT(names, (R_xlen_t)rank, Rf_mkChar(table->name));
    if (!Rf_isNull(name) && strcmp(CHAR(Rf_asChar(name)), table->name) == 0) {
      simd = table;
    }
  }
  SEXP active = PROTECT(Rf_mkString(simd->name));
  Rf_setAttrib(names, Rf_install("active"), active);
  UNPROTECT(2);
  return names;
}

/* For tests: the sines, then the cosines, of `turns`, which come in whole groups of DIRECTIONS. */
static SEXP sin_cos(SEXP turns) {
  const size_t count = (size_t)Rf_xlength(turns) / DIRECTIONS * DIRECTIONS;
  SEXP out = PROTECT(new_zeros(2 * count));
  simd->sin_cos(as_doubles(turns, count), count, REAL(out), REAL(out) + count);
  UNPROTECT(1);
  return out;
}

const R_CallMethodDef product_calls[] = {
    CALL_ENTRY(gram, 4),         CALL_ENTRY(diagonal, 3),         CALL_ENTRY(product, 5),
    CALL_ENTRY(self_product, 4), CALL_ENTRY(estimates, 5),        CALL_ENTRY(instruction_sets, 1),
    CALL_ENTRY(sin_cos, 1),      CALL_ENTRY(family_traits_of, 1), CALL_ENTRY(nearest, 5),
    CALL_ENTRY(nearest_gaps, 3), CALL_ENTRY(median_gap, 3),       CALL_END};
