/* Entry points for partitions. Items, parts and tallies count from 0 here: R/select-parts-rules.R
 * writes them so. A search takes the items' `part`, from 1, or several such starts in turn. It
 * returns them, with the `imbalance` of each and the `fault` of the first. */
#include "blocks/driver.h"
#include "r_convert.h"
#include "search/parts_margins.h"
#include "search/parts_solver.h"
#include "search/parts_start.h"

#include <string.h>

static const int *int_field(SEXP list, const char *name) {
  SEXP value = field(list, name);
  return Rf_isNull(value) ? NULL : INTEGER_RO(value);
}

static const double *double_field(SEXP list, const char *name) {
  return REAL_RO(field(list, name));
}

static size_t length_of(SEXP list, const char *name) {
  return (size_t)Rf_xlength(field(list, name));
}

static part_rules as_part_rules(SEXP rules) {
  return (part_rules){.items = length_of(rules, "stratum"),
                      .parts = length_of(rules, "share"),
                      .tallies = length_of(rules, "total"),
                      .first = int_field(rules, "first"),
                      .tally = int_field(rules, "tally"),
                      .amount = int_field(rules, "amount"),
                      .stratum = int_field(rules, "stratum"),
                      .assigned = int_field(rules, "assigned"),
                      .share = double_field(rules, "share"),
                      .low = double_field(rules, "low"),
                      .high = double_field(rules, "high"),
                      .total = double_field(rules, "total"),
                      .weight = double_field(rules, "weight"),
                      .wanted = int_field(rules, "wanted"),
                      .absence = double_field(rules, "absence"),
                      .least_absence = number_field(rules, "least_absence"),
                      .size_slack = double_field(rules, "slack")[0],
                      .strata_slack = double_field(rules, "slack")[1],
                      .presence_first = count_field(rules, "presence_first") > 0,
                      .grouped = count_field(rules, "grouped") > 0};
}

typedef struct {
  size_t count;
  assignment *a;
  double *imbalances;
} assignments;

static assignments as_assignments(const runtime *rt, const part_rules *rules, SEXP part) {
  const size_t count = (size_t)Rf_xlength(part) / rules->items;
  const assignments all = {count, ALLOCATE(rt, assignment, count), ZEROS(rt, double, count)};
  int *const own = ALLOCATE(rt, int, (count * rules->items));
  memcpy(own, as_rows(rt, part, rules->parts), count * rules->items * sizeof(int));
  for (size_t i = 0; i < count; i++) {
    all.a[i] = assignment_create(rt, rules, own + i * rules->items);
  }
  return all;
}

static coupling as_coupling(SEXP plan) {
  return (coupling){length_of(plan, "coupling"), double_field(plan, "coupling"),
                    count_field(plan, "circulant") > 0};
}

/* The parts of all assignments are adjacent in memory. */
static SEXP new_assignments(assignments all) {
  const char *names[] = {"part", "fault", "imbalance", ""};
  const part_rules *const rules = all.a->rules;
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(out, 0, new_row_numbers(all.a->part, all.count * rules->items));
  rank_fault(rules, all.a->fault, REAL(SET_VECTOR_ELT(out, 1, new_zeros(FAULT_RANKS))));
  memcpy(REAL(SET_VECTOR_ELT(out, 2, new_zeros(all.count))), all.imbalances,
         all.count * sizeof(double));
  UNPROTECT(1);
  return out;
}

/* Deals the items along an `order` unless there is a `part` already, and repairs the result. */
static SEXP start_parts(SEXP rules, SEXP order, SEXP part, SEXP seed, SEXP context) {
  const runtime rt = as_runtime(context);
  const part_rules r = as_part_rules(rules);
  rng stream = as_stream(seed);
  assignment a = Rf_isNull(part) ? deal_items(&rt, &r, as_rows(&rt, order, r.items), &stream)
                                 : *as_assignments(&rt, &r, part).a;
  repair_assignment(&rt, &a, &stream);
  return new_assignments((assignments){1, &a, &(double){0}});
}

static SEXP scatter_parts(SEXP rules, SEXP part, SEXP steps, SEXP seed, SEXP context) {
  const runtime rt = as_runtime(context);
  const part_rules r = as_part_rules(rules);
  const assignments all = as_assignments(&rt, &r, part);
  const tally_index index = index_tallies(&rt, &r);
  rng stream = as_stream(seed);
  for (size_t i = 0; i < all.count; i++) {
    scatter_assignment(&rt, all.a + i, &index, (size_t)Rf_asReal(steps), &stream);
  }
  return new_assignments(all);
}

static SEXP match_margins(SEXP features, SEXP rules, SEXP part, SEXP plan, SEXP seed,
                          SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, field(features, "bound"));
  const part_rules r = as_part_rules(rules);
  const margin_features f = {.x = &k.x,
                             .count = length_of(features, "centre"),
                             .scores = count_field(features, "scores"),
                             .centre = double_field(features, "centre"),
                             .scale = double_field(features, "scale"),
                             .cuts = double_field(features, "cuts"),
                             .bin_scores = double_field(features, "bin_scores"),
                             .level_first = int_field(features, "level_first"),
                             .level_feature = int_field(features, "level_feature"),
                             .first = int_field(features, "first"),
                             .rows = as_rows(&rt, field(features, "rows"), k.x.count)};
  const coupling c = as_coupling(plan);
  const size_t nearest = count_field(plan, "neighbours");
  const neighbour_graph graph =
      nearest > 0 ? find_neighbours(&rt, &k, nearest) : (neighbour_graph){NULL, NULL};
  const margin_plan p = {.goal = number_field(plan, "goal"),
                         .patience = count_field(plan, "patience"),
                         .same_strata = c.circulant && !r.grouped,
                         .neighbours = nearest > 0 ? &graph : NULL,
                         .drift_cost = number_field(plan, "drift_cost")};
  const assignments all = as_assignments(&rt, &r, part);
  rng stream = as_stream(seed);
  balance_margins(&rt, &f, &c, &p, all.a, all.count, all.imbalances, &stream);
  return new_assignments(all);
}

static block_list as_part_blocks(const runtime *rt, SEXP blocks, size_t rows) {
  const size_t count = length_of(blocks, "ends");
  const int *const ends = int_field(blocks, "ends");
  const int *const listed = as_rows(rt, field(blocks, "rows"), rows);
  const block_list list = {listed, listed, ZEROS(rt, block_range, count), count};
  for (size_t i = 0; i < count; i++) {
    list.blocks[i].from = i > 0 ? (size_t)ends[i - 1] : 0;
    list.blocks[i].to = (size_t)ends[i];
  }
  return list;
}

/* `blocks` has the `bound` kernel, its `rows` block by block, and where the blocks end. It may have
 * each row's `item`, `source` and `weights`, which sum to 1. */
static SEXP match_joint(SEXP blocks, SEXP rules, SEXP part, SEXP plan, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, field(blocks, "bound"));
  const size_t rows = k.x.count;
  const part_rules r = as_part_rules(rules);
  const assignments all = as_assignments(&rt, &r, part);
  const subset_problem p = {
      .k = &k,
      .target = {as_doubles(field(blocks, "weights"), rows), fraction(1, rows), NULL},
      .n = rows};
  const driver_plan driving = {.landmarks = count_field(plan, "landmarks"),
                               .chains = count_field(plan, "chains"),
                               .work = number_field(plan, "work")};
  const parts_settings settings = {
      .search = {.coupling = as_coupling(plan),
                 .sweeps = count_field(plan, "sweeps"),
                 .neighbours = count_field(plan, "neighbours"),
                 .far = count_field(plan, "far"),
                 .far_sweeps = count_field(plan, "far_sweeps"),
                 .cooling = {number_field(plan, "hot"), number_field(plan, "cold")},
                 .goal = number_field(plan, "goal"),
                 .same_strata = count_field(plan, "same_strata") > 0,
                 .levelled = count_field(plan, "levelled") > 0,
                 .source = int_field(blocks, "source")},
      .a = all.a,
      .searches = all.count,
      .imbalances = all.imbalances,
      .item = as_rows(&rt, field(blocks, "item"), r.items),
      .most_items = count_field(blocks, "most_items"),
      .most_places = count_field(blocks, "most_places"),
      .exact_rows = count_field(plan, "exact_rows"),
      .mass_cost = number_field(plan, "mass_cost")};
  const block_list list = as_part_blocks(&rt, blocks, rows);
  const block_solver solver = parts_solver(&settings);
  int no_row = 0;
  double seconds = 0;
  solve_blocks(&rt, &p, &list, &driving, &solver, as_stream(seed),
               (solution){.rows = &no_row, .seconds = &seconds});
  return new_assignments(all);
}

/* All rows, in an order that keeps neighbours together down to sets of `leaf` rows. */
static SEXP nearby_order(SEXP bound, SEXP leaf, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  return new_row_numbers(order_rows(&rt, &k, (size_t)Rf_asInteger(leaf), as_stream(seed)),
                         k.x.count);
}

const R_CallMethodDef parts_calls[] = {CALL_ENTRY(start_parts, 5),   CALL_ENTRY(scatter_parts, 5),
                                       CALL_ENTRY(match_margins, 6), CALL_ENTRY(match_joint, 6),
                                       CALL_ENTRY(nearby_order, 4),  CALL_END};
