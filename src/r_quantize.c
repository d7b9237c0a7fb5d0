/* The entry point of the engine. */
#include "blocks/driver.h"
#include "r_convert.h"

static request as_request(const runtime *rt, const kernel *k, SEXP asked, size_t *all_seats) {
  SEXP roles = field(asked, "roles");
  const size_t count = (size_t)Rf_xlength(field(asked, "seats"));
  size_t *const seats = ALLOCATE(rt, size_t, count);
  for (size_t stratum = 0; stratum < count; stratum++) {
    seats[stratum] = (size_t)INTEGER_ELT(field(asked, "seats"), (R_xlen_t)stratum);
    *all_seats += seats[stratum];
  }
  return (request){.k = k,
                   .weights = as_doubles(field(asked, "weights"), k->x.count),
                   .roles = Rf_isNull(roles) ? NULL : INTEGER_RO(roles),
                   .strata = count,
                   .seats = seats,
                   .n = count_field(asked, "n"),
                   .embedding = as_doubles(field(asked, "embedding"), k->x.count)};
}

static path_plan as_path_plan(SEXP path) {
  if (Rf_isNull(path)) {
    return (path_plan){.steps = 0};
  }
  const size_t steps = (size_t)Rf_xlength(field(path, "lambda1"));
  return (path_plan){.lambda1 = as_doubles(field(path, "lambda1"), steps),
                     .steps = steps,
                     .opening = count_field(path, "opening"),
                     .relative = count_field(path, "relative") > 0,
                     .ratio = number_field(path, "ratio"),
                     .iterations = count_field(path, "iterations"),
                     .tolerance = number_field(path, "tolerance"),
                     .features = count_field(path, "features")};
}

static quantize_plan as_plan(SEXP plan) {
  SEXP stages = field(plan, "stages");
  quantize_plan p = {.sample = count_field(plan, "sample"),
                     .block = count_field(plan, "block"),
                     .landmarks = count_field(plan, "landmarks"),
                     .lanes = count_field(plan, "lanes"),
                     .block_work = number_field(plan, "work") * number_field(plan, "block") /
                                   number_field(plan, "kept"),
                     .search = {.stages = min_size(MAX_STAGES, (size_t)Rf_xlength(stages)),
                                .path = as_path_plan(field(plan, "path"))}};
  for (size_t i = 0; i < p.search.stages; i++) {
    SEXP stage = VECTOR_ELT(stages, (R_xlen_t)i);
    p.search.stage[i] = (stage_plan){.kind = (stage_kind)count_field(stage, "kind"),
                                     .rounds = count_field(stage, "rounds"),
                                     .batch = count_field(stage, "batch"),
                                     .shortlist = count_field(stage, "shortlist"),
                                     .coverage = number_field(stage, "coverage"),
                                     .sweeps = count_field(stage, "sweeps"),
                                     .hot = number_field(stage, "hot"),
                                     .cold = number_field(stage, "cold")};
  }
  return p;
}

/* Returns the rows on the seats after each stage, a column a stage. */
static SEXP select_rows(SEXP bound, SEXP asked, SEXP plan, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  size_t seats = 0;
  const request r = as_request(&rt, &k, asked, &seats);
  const quantize_plan p = as_plan(plan);
  const size_t stages = p.search.stages;
  const char *names[] = {"rows", "seconds", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  int *const rows =
      INTEGER(SET_VECTOR_ELT(out, 0, Rf_allocMatrix(INTSXP, (int)seats, (int)stages)));
  double *const seconds = REAL(SET_VECTOR_ELT(out, 1, new_zeros(stages)));
  search_result result = {.failed = false};
  for (size_t stage = 0; stage < stages; stage++) {
    result.rows[stage] = rows + stage * seats;
  }
  quantize(&rt, &r, &p, as_stream(seed), &result);
  for (size_t i = 0; i < seats * stages; i++) {
    rows[i]++;
  }
  for (size_t stage = 0; stage < stages; stage++) {
    seconds[stage] = result.seconds[stage];
  }
  UNPROTECT(1);
  return result.failed ? R_NilValue : out;
}

const R_CallMethodDef quantize_calls[] = {CALL_ENTRY(select_rows, 5), CALL_END};
