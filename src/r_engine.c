/* Entry points of the engine: cut a problem into blocks, and solve them. R/select-problem.R says
 * what a problem is. */
#include "blocks/driver.h"
#include "blocks/presample.h"
#include "kernel/group_sums.h"
#include "r_convert.h"
#include "search/group_solver.h"
#include "search/row_solver.h"
#include "search/weighted_solver.h"

static constraint_set as_constraints(const runtime *rt, SEXP constraints, size_t rows) {
  SEXP stratum = field(constraints, "stratum");
  SEXP n_pick = field(constraints, "n_pick");
  constraint_set rules = {NULL, (size_t)XLENGTH(n_pick), INTEGER_RO(n_pick)};
  if (Rf_isNull(stratum)) {
    return rules;
  }
  const int *const from_one = INTEGER_RO(stratum);
  const int *const fixed = as_rows(rt, field(constraints, "fixed"), rows);
  int *const roles = ALLOCATE(rt, int, rows);
  for (size_t row = 0; row < rows; row++) {
    roles[row] = from_one[row] > 0 ? from_one[row] - 1 : INELIGIBLE;
  }
  for (R_xlen_t i = 0; i < Rf_xlength(field(constraints, "fixed")); i++) {
    roles[fixed[i]] = FIXED;
  }
  rules.roles = roles;
  return rules;
}

static subset_problem as_problem(runtime *rt, SEXP problem) {
  kernel *const k = ALLOCATE(rt, kernel, 1);
  *k = as_kernel(rt, field(problem, "bound"));
  SEXP target = field(problem, "target");
  const size_t rows = k->x.count;
  return (subset_problem){k,
                          {as_doubles(field(target, "weights"), rows), fraction(1, rows),
                           as_doubles(field(target, "embedding"), rows)},
                          as_constraints(rt, field(problem, "constraints"), rows),
                          count_field(problem, "n")};
}

/* Returns the `rows` that are kept, and the `chance` that each had. */
static SEXP presample_rows(SEXP problem, SEXP size, SEXP demand, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const subset_problem p = as_problem(&rt, problem);
  const measure kept = presample(&rt, &p, (size_t)Rf_asReal(size), as_doubles(demand, p.k->x.count),
                                 rng_child(as_stream(seed), 0));
  const char *names[] = {"rows", "chance", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(out, 0, new_row_numbers(kept.rows, kept.count));
  add_scaled(REAL(SET_VECTOR_ELT(out, 1, new_zeros(kept.count))), 1, kept.weights, kept.count);
  UNPROTECT(1);
  return out;
}

/* Cuts `rows`, or all if NULL. Returns them and the strata of the `picks`, block by block, and how
 * many of each every block has. */
static SEXP cut_rows(SEXP problem, SEXP rows, SEXP limit, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  subset_problem p = as_problem(&rt, problem);
  const char *names[] = {"rows", "picks", "sizes", "n_pick", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  const measure among = as_measure(&rt, p.k, rows, R_NilValue);
  p.target.uniform = among.scale;
  const block_list list =
      cut_blocks(&rt, &p, &among, (size_t)Rf_asReal(limit), rng_child(as_stream(seed), 2));
  SET_VECTOR_ELT(out, 0, new_row_numbers(list.rows, among.count));
  SET_VECTOR_ELT(out, 1, new_row_numbers(list.picks, list.blocks[list.count - 1].pick_to));
  int *const sizes = INTEGER(SET_VECTOR_ELT(out, 2, Rf_allocVector(INTSXP, (R_xlen_t)list.count)));
  int *const n_pick = INTEGER(SET_VECTOR_ELT(out, 3, Rf_allocVector(INTSXP, (R_xlen_t)list.count)));
  for (size_t i = 0; i < list.count; i++) {
    sizes[i] = (int)(list.blocks[i].to - list.blocks[i].from);
    n_pick[i] = (int)(list.blocks[i].pick_to - list.blocks[i].pick_from);
  }
  UNPROTECT(1);
  return out;
}

static block_list as_blocks(const runtime *rt, const subset_problem *p, SEXP blocks) {
  const size_t count = (size_t)XLENGTH(field(blocks, "sizes"));
  const int *const sizes = INTEGER_RO(field(blocks, "sizes"));
  const int *const n_pick = INTEGER_RO(field(blocks, "n_pick"));
  const block_list list = {as_rows(rt, field(blocks, "rows"), p->k->x.count),
                           as_rows(rt, field(blocks, "picks"), p->rules.strata),
                           ALLOCATE(rt, block_range, count), count};
  block_range b = {0, 0, 0, 0, 0};
  for (size_t i = 0; i < count; i++) {
    b = (block_range){b.to, b.to + (size_t)sizes[i], b.pick_to, b.pick_to + (size_t)n_pick[i], 0};
    for (size_t j = b.from; j < b.to; j++) {
      b.candidates += role_of(p, list.rows[j]) >= 0;
    }
    list.blocks[i] = b;
  }
  return list;
}

static schedule as_schedule(SEXP stage) {
  return (schedule){number_field(stage, "hot"), number_field(stage, "cold")};
}

static const path_plan *as_path_plan(const runtime *rt, SEXP path) {
  if (Rf_isNull(path)) {
    return NULL;
  }
  const size_t steps = (size_t)Rf_xlength(field(path, "lambda1"));
  path_plan *const plan = ALLOCATE(rt, path_plan, 1);
  *plan = (path_plan){.lambda1 = as_doubles(field(path, "lambda1"), steps),
                      .steps = steps,
                      .opening = count_field(path, "opening"),
                      .relative = count_field(path, "relative") > 0,
                      .ratio = number_field(path, "ratio"),
                      .iterations = count_field(path, "iterations"),
                      .tolerance = number_field(path, "tolerance"),
                      .features = count_field(path, "features")};
  return plan;
}

static limit_set as_limits(const runtime *rt, SEXP limits, size_t rows) {
  const size_t count = (size_t)Rf_xlength(field(limits, "low"));
  const size_t terms = (size_t)Rf_xlength(field(limits, "bound")) / rows;
  return (limit_set){count,
                     terms,
                     as_rows(rt, field(limits, "bound"), count),
                     as_doubles(field(limits, "coefficient"), terms * rows),
                     as_doubles(field(limits, "low"), count),
                     as_doubles(field(limits, "high"), count)};
}

static const multiplier_plan *as_multiplier_plan(const runtime *rt, SEXP limits, size_t rows) {
  if (Rf_isNull(limits)) {
    return NULL;
  }
  multiplier_plan *const plan = ALLOCATE(rt, multiplier_plan, 1);
  *plan = (multiplier_plan){as_limits(rt, limits, rows), as_doubles(field(limits, "share"), rows)};
  return plan;
}

static block_solver as_row_solver(const runtime *rt, SEXP stages, const multiplier_plan *limits) {
  const size_t count = (size_t)Rf_xlength(stages);
  stage_plan *const each = ALLOCATE(rt, stage_plan, count);
  for (size_t i = 0; i < count; i++) {
    SEXP stage = VECTOR_ELT(stages, (R_xlen_t)i);
    each[i] = (stage_plan){.path = as_path_plan(rt, field(stage, "path")),
                           .sweeps = count_field(stage, "sweeps"),
                           .batch = count_field(stage, "batch"),
                           .shortlist = count_field(stage, "shortlist"),
                           .coverage = number_field(stage, "coverage"),
                           .passes = count_field(stage, "passes"),
                           .cooling = as_schedule(stage),
                           .hot_spread = number_field(stage, "hot_spread"),
                           .near = number_field(stage, "near")};
  }
  search_plan *const plan = ALLOCATE(rt, search_plan, 1);
  *plan = (search_plan){each, count, limits};
  return row_solver(plan);
}

static block_solver as_group_solver(const runtime *rt, SEXP groups) {
  const limit_set limits =
      as_limits(rt, field(groups, "limits"), (size_t)XLENGTH(field(groups, "group")));
  group_plan *const plan = ALLOCATE(rt, group_plan, 1);
  *plan = (group_plan){.group = INTEGER_RO(field(groups, "group")),
                       .taken = LOGICAL_RO(field(groups, "taken")),
                       .limits = limits,
                       .totals = as_doubles(field(groups, "totals"), limits.count),
                       .stiffness = number_field(groups, "stiffness"),
                       .most_price = number_field(groups, "most_price"),
                       .exact_rows = count_field(groups, "exact_rows"),
                       .base_work = number_field(groups, "base_work"),
                       .row_work = number_field(groups, "row_work"),
                       .pair_work = number_field(groups, "pair_work"),
                       .cooling = as_schedule(groups)};
  return group_solver(plan);
}

static block_solver as_weighted_solver(const runtime *rt, SEXP weighted, size_t rows) {
  weighted_plan *const plan = ALLOCATE(rt, weighted_plan, 1);
  *plan = (weighted_plan){.start = as_doubles(field(weighted, "start"), rows),
                          .batch = count_field(weighted, "batch"),
                          .candidates = count_field(weighted, "candidates"),
                          .passes = count_field(weighted, "passes"),
                          .visits = number_field(weighted, "visits"),
                          .work = number_field(weighted, "work"),
                          .ridge = number_field(weighted, "ridge"),
                          .cooling = as_schedule(weighted)};
  return weighted_solver(plan);
}

static block_solver as_solver(const runtime *rt, SEXP plan, size_t rows) {
  if (!Rf_isNull(field(plan, "weighted"))) {
    return as_weighted_solver(rt, field(plan, "weighted"), rows);
  }
  if (!Rf_isNull(field(plan, "groups"))) {
    return as_group_solver(rt, field(plan, "groups"));
  }
  return as_row_solver(rt, field(plan, "stages"),
                       as_multiplier_plan(rt, field(plan, "multipliers"), rows));
}

/* Its stored rows follow the kernel's own. */
static measure as_prior(const runtime *rt, const kernel *k, SEXP part) {
  const size_t count = (size_t)Rf_xlength(field(part, "rows"));
  return (measure){as_rows(rt, field(part, "rows"), k->x.count + count),
                   as_doubles(field(part, "weights"), count), count, 1};
}

/* Returns the `rows` picked after each stage, a column a stage, and the `seconds` that all threads
 * spent in each, and any `weights`; or NULL if the search failed. */
static SEXP solve_rows(SEXP problem, SEXP blocks, SEXP plan, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const subset_problem p = as_problem(&rt, problem);
  const block_list list = as_blocks(&rt, &p, blocks);
  const block_solver solver = as_solver(&rt, plan, p.k->x.count);
  const driver_plan driving = {
      count_field(plan, "landmarks"),
      count_field(plan, "chains"),
      number_field(plan, "work"),
      as_doubles(field(blocks, "weights"), p.k->x.count),
      as_prior(&rt, p.k, field(problem, "part")),
      p.k->margins ? as_doubles(field(field(problem, "part"), "sketch"), sketch_size(p.k)) : NULL};
  const size_t picks = list.blocks[list.count - 1].pick_to;
  const char *names[] = {"rows", "seconds", "weights", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  const solution found = {
      INTEGER(SET_VECTOR_ELT(out, 0, Rf_allocMatrix(INTSXP, (int)picks, (int)solver.stages))),
      picks, REAL(SET_VECTOR_ELT(out, 1, new_zeros(solver.stages))),
      Rf_isNull(field(plan, "weighted")) ? NULL : REAL(SET_VECTOR_ELT(out, 2, new_zeros(picks)))};
  const bool solved = solve_blocks(&rt, &p, &list, &driving, &solver, as_stream(seed), found);
  for (size_t i = 0; solved && i < picks * solver.stages; i++) {
    found.rows[i]++;
  }
  UNPROTECT(1);
  return solved ? out : R_NilValue;
}

/* The kernel's sum between each row of `down` and each `group` of the rows `across`, which come
 * group by group. */
static SEXP group_gram(SEXP bound, SEXP across, SEXP group, SEXP down, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const grouping a =
      grouping_of(&rt, as_rows(&rt, across, k.x.count), (size_t)XLENGTH(across), INTEGER_RO(group));
  const grouping b = grouping_of(&rt, as_rows(&rt, down, k.x.count), (size_t)XLENGTH(down), NULL);
  SEXP out = PROTECT(new_zeros(a.count * b.count));
  group_sums(&rt, &k, &a, &b, REAL(out));
  UNPROTECT(1);
  return out;
}

const R_CallMethodDef engine_calls[] = {CALL_ENTRY(presample_rows, 5), CALL_ENTRY(cut_rows, 5),
                                        CALL_ENTRY(solve_rows, 5), CALL_ENTRY(group_gram, 5),
                                        CALL_END};
