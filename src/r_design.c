/* Entry points for designs. */
#include "search/latin.h"
#include "r_convert.h"
#include "kernel/point_gradient.h"

/* `by_rank` has a column for each coordinate, and counts runs from 0. */
static SEXP anneal_columns(SEXP bound, SEXP plan, SEXP by_rank, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const latin_problem problem = {.k = &k,
                                 .embedding =
                                     as_doubles(field(plan, "embedding"), k.x.dims * k.x.count),
                                 .target_norm2 = number_field(plan, "target_norm2"),
                                 .movable = (size_t)Rf_nrows(by_rank),
                                 .rounds = count_field(plan, "rounds"),
                                 .swaps = count_field(plan, "swaps"),
                                 .hot = number_field(plan, "hot"),
                                 .cold = number_field(plan, "cold")};
  rng stream = as_stream(seed);
  SEXP out = PROTECT(Rf_duplicate(by_rank));
  latin_anneal(&rt, &problem, &stream, INTEGER(out));
  UNPROTECT(1);
  return out;
}

static SEXP pack_rows(SEXP bound, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  SEXP packed = new_zeros(packed_length(&k));
  pack_for_gradient(&k, REAL(packed));
  return packed;
}

static SEXP point_gradient(SEXP bound, SEXP packed, SEXP points, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const size_t count = (size_t)Rf_ncols(points);
  const char *names[] = {"value", "gradient", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(out, 0, new_zeros(count));
  SET_VECTOR_ELT(out, 1, new_zeros(count * k.x.dims));
  embedding_gradient(&rt, &k, as_doubles(packed, packed_length(&k)),
                     as_doubles(points, count * k.x.dims), count, REAL(VECTOR_ELT(out, 0)),
                     REAL(VECTOR_ELT(out, 1)));
  UNPROTECT(1);
  return out;
}

const R_CallMethodDef design_calls[] = {CALL_ENTRY(anneal_columns, 5), CALL_ENTRY(pack_rows, 2),
                                        CALL_ENTRY(point_gradient, 4), CALL_END};
