/* Entry points for the search over whole groups. */
#include "search/group_search.h"
#include "kernel/group_sums.h"
#include "r_convert.h"

#include <string.h>

/* `groups` has the `rows`, group by group, and the groups' `sizes`. */
static grouping as_grouping(const runtime *rt, const kernel *k, SEXP groups) {
  const measure m = as_measure(rt, k, field(groups, "rows"), R_NilValue);
  const size_t count = (size_t)Rf_xlength(field(groups, "sizes"));
  const int *const sizes = INTEGER_RO(field(groups, "sizes"));
  size_t *const first = ZEROS(rt, size_t, count + 1);
  size_t *const owner = ALLOCATE(rt, size_t, m.count);
  for (size_t g = 0; g < count; g++) {
    first[g + 1] = min_size(m.count, first[g] + (size_t)sizes[g]);
    for (size_t i = first[g]; i < first[g + 1]; i++) {
      owner[i] = g;
    }
  }
  return (grouping){count, m.rows, first, owner};
}

/* A column for each group of `across`, and a row for each of `down`, or of `across` if NULL. */
static SEXP group_gram(SEXP bound, SEXP across, SEXP down, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const grouping a = as_grouping(&rt, &k, across);
  const grouping b = Rf_isNull(down) ? a : as_grouping(&rt, &k, down);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)b.count, (int)a.count));
  memset(REAL(out), 0, a.count * b.count * sizeof(double));
  group_sums(&rt, &k, &a, Rf_isNull(down) ? &a : &b, REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP select_groups(SEXP problem, SEXP start, SEXP seed, SEXP context) {
  const runtime rt = as_runtime(context);
  const size_t count = (size_t)Rf_xlength(start);
  const size_t strata = (size_t)Rf_xlength(field(problem, "quota"));
  const group_problem p = {.count = count,
                           .strata = strata,
                           .gram = as_doubles(field(problem, "gram"), count * count),
                           .pull = as_doubles(field(problem, "pull"), count),
                           .sizes = as_doubles(field(problem, "sizes"), count),
                           .share = as_doubles(field(problem, "share"), count),
                           .cells = as_doubles(field(problem, "cells"), strata * count),
                           .quota = as_doubles(field(problem, "quota"), strata),
                           .low = as_doubles(field(problem, "low"), strata),
                           .high = as_doubles(field(problem, "high"), strata)};
  SEXP taken = PROTECT(Rf_duplicate(start));
  rng stream = as_stream(seed);
  group_search(&rt, &p, number_field(problem, "work"), &stream, LOGICAL(taken));
  UNPROTECT(1);
  return taken;
}

const R_CallMethodDef group_calls[] = {CALL_ENTRY(group_gram, 4), CALL_ENTRY(select_groups, 4),
                                       CALL_END};
