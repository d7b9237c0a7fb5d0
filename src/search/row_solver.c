#include "search/row_solver.h"

#include "search/anneal.h"
#include "search/greedy.h"
#include "search/sweep.h"

#include <string.h>

typedef struct {
  const search_plan *plan;
  selection problem;
  const float *noise;
  rivals *lists;
  greedy_workspace start;
  subset current;
  sweep_workspace sweep;
  path_workspace path;
  multipliers limits;
  int *best, *kept; /* slots: the best within a stage, and after the last stage */
  /* Scratch for comparing those two. */
  int *changed, *rows;
  bool *is_other;
  panel members;
  double *weights, *products, *scratch;
} workspace;

static void *create(const runtime *rt, const void *settings, const subset_problem *p,
                    const capacity *most, rng stream) {
  const search_plan *const plan = settings;
  workspace *const w = ALLOCATE(rt, workspace, 1);
  *w = (workspace){.plan = plan,
                   .problem = selection_create(rt, p, most),
                   .start = greedy_create(rt, most),
                   .best = ALLOCATE(rt, int, most->n_pick),
                   .kept = ALLOCATE(rt, int, most->n_pick),
                   .changed = ALLOCATE(rt, int, most->n_pick),
                   .rows = ALLOCATE(rt, int, most->n_pick),
                   .is_other = ALLOCATE(rt, bool, most->candidates),
                   .members = panel_create(rt, p->k, most->n_pick, F64),
                   .weights = ALLOCATE(rt, double, most->n_pick),
                   .products = ALLOCATE(rt, double, most->n_pick),
                   .scratch = ALLOCATE(rt, double, self_product_scratch(most->n_pick))};
  capacity pool = {.strata = 1};
  for (const stage_plan *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
    const size_t n_pick = min_size(stage->batch, most->n_pick);
    const size_t candidates = min_size(n_pick * (stage->shortlist + 1), most->candidates);
    pool.candidates = max_size(pool.candidates, candidates);
    pool.n_pick = max_size(pool.n_pick, n_pick);
    if (stage->path) {
      w->path = path_create(rt, p->k, stage->path, candidates);
    }
  }
  if (plan->count > 0) {
    w->noise = noise_create(rt, RIVAL_NOISE, &stream);
    w->lists = ALLOCATE(rt, rivals, pool.candidates);
    w->current = subset_create(rt, p->k, most);
    w->sweep = sweep_create(rt, p->k, most, &pool);
  }
  if (plan->limits) {
    w->limits = multipliers_create(rt, plan->limits);
  }
  return w;
}

/* What some members add to the value of the `common` ones, in double precision. */
static double added_value(const runtime *rt, workspace *w, const int *slots, size_t count,
                          const measure *common) {
  const selection *const p = &w->problem;
  int *const rows = w->rows + common->count;
  for (size_t i = 0; i < count; i++) {
    rows[i] = p->points.rows[slots[i]];
    w->weights[i] = 0.5;
    w->products[i] = p->fixed_kernel_sum[slots[i]] - p->n * p->embedding[slots[i]];
  }
  panel_fill(&w->members, p->k, rows, count);
  add_product(rt, p->k, common, &w->members, w->products);
  add_self_product(rt, p->k, w->weights, &w->members, w->scratch, w->products);
  return 2 * simd->dot(w->weights, w->products, count);
}

/* Lists the slots of `own` that `other` lacks in w->changed, and the rows of the rest in w->rows.
 */
static measure set_apart(workspace *w, const int *own, const int *other) {
  const selection *const p = &w->problem;
  measure common = {w->rows, NULL, 0, 1};
  for (size_t i = 0; i < p->n_pick; i++) {
    w->is_other[own[i]] = false;
  }
  for (size_t i = 0; i < p->n_pick; i++) {
    w->is_other[other[i]] = true;
  }
  for (size_t i = 0; i < p->n_pick; i++) {
    if (w->is_other[own[i]]) {
      w->rows[common.count++] = p->points.rows[own[i]];
    } else {
      w->changed[i - common.count] = own[i];
    }
  }
  return common;
}

/* Whether w->best has a lower value than w->kept. Single precision can mislead a stage. */
static bool is_lower(const runtime *rt, workspace *w) {
  const size_t n_pick = w->problem.n_pick;
  measure common = set_apart(w, w->best, w->kept);
  if (common.count == n_pick) {
    return false;
  }
  const double entering = added_value(rt, w, w->changed, n_pick - common.count, &common);
  common = set_apart(w, w->kept, w->best);
  return entering < added_value(rt, w, w->changed, n_pick - common.count, &common);
}

static void write_rows(const selection *p, const int *slots, int *rows) {
  for (size_t i = 0; i < p->n_pick; i++) {
    rows[i] = p->points.rows[slots[i]];
  }
}

/* Starts from w->kept, and leaves the best subset that it saw in w->best. */
static void run_stage(const runtime *rt, workspace *w, const stage_plan *stage, rng *stream) {
  subset *const s = &w->current;
  annealing anneal = {
      .passes = stage->passes, .noise = w->noise, .lists = w->lists, .stream = stream};
  anneal.limits = w->plan->limits ? &w->limits : NULL;
  sweep_plan sweep = {stage->batch, stage->shortlist, stage->coverage, anneal_working_set, &anneal};
  if (stage->path) {
    w->path.n = w->problem.n;
    w->path.stream = stream;
    sweep.solve = relax_working_set;
    sweep.context = &w->path;
  }
  subset_replace(rt, s, 0, w->kept, s->size);
  double best = s->value;
  memcpy(w->best, s->members, s->size * sizeof(int));
  schedule cooling = stage->cooling;
  if (stage->hot_spread > 0) {
    cooling.hot = fmax(cooling.hot, stage->hot_spread * spread_in_spacings(rt, s, &w->sweep));
  }
  for (size_t done = 0; done < stage->sweeps; done++) {
    /* Each sweep cools over two steps of the schedule, so the next starts warmer than it ended. */
    anneal.quench = done + 1 == stage->sweeps || cooling.hot == 0;
    anneal.cooling =
        (schedule){temperature_at(cooling, fraction(done, stage->sweeps)),
                   temperature_at(cooling, fmin(1, fraction(done + 2, stage->sweeps)))};
    run_sweep(rt, s, &w->problem.layout, &sweep, &w->sweep, stream);
    if (w->plan->limits) {
      /* Values under different multipliers do not compare, so the last subset stands. */
      memcpy(w->best, s->members, s->size * sizeof(int));
      if (multipliers_update(&w->limits, s, w->sweep.working.spacing) <
          stage->near * sqrt((double)s->size)) {
        return;
      }
    } else if (s->value < best) {
      best = s->value;
      memcpy(w->best, s->members, s->size * sizeof(int));
    } else if (stage->cooling.hot == 0) {
      return;
    }
  }
}

static bool solve(const runtime *rt, void *state, const block *b, rng *stream, solution out) {
  workspace *const w = state;
  const size_t bytes = b->n_pick * sizeof(int);
  double started = runtime_seconds();
  selection_fill(rt, &w->problem, b, w->plan->count > 0 ? stream : NULL);
  if (!greedy(rt, &w->problem, &w->start, w->best)) {
    return false;
  }
  write_rows(&w->problem, w->best, out.rows);
  if (w->plan->count > 0) {
    subset_load(&w->current, &w->problem, w->start.cost, w->best);
    memcpy(w->kept, w->current.members, bytes);
  }
  if (w->plan->limits) {
    multipliers_start(&w->limits, &w->current);
  }
  out.seconds[0] += runtime_seconds() - started;
  for (size_t stage = 1; stage <= w->plan->count; stage++) {
    started = runtime_seconds();
    run_stage(rt, w, w->plan->stages + stage - 1, stream);
    if (w->plan->limits || is_lower(rt, w)) {
      memcpy(w->kept, w->best, bytes);
    }
    write_rows(&w->problem, w->kept, out.rows + stage * out.stride);
    out.seconds[stage] += runtime_seconds() - started;
  }
  return true;
}

block_solver row_solver(const search_plan *plan) {
  return (block_solver){.stages = 1 + plan->count,
                        .settings = plan,
                        .create = create,
                        .solve = solve,
                        .reads_sketch = true};
}
