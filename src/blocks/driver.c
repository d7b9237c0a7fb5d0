#include "blocks/driver.h"

#include <string.h>

enum { MOST_TASK_WORK = 100000000 };

typedef struct {
  void *workspace;
  double *weights; /* of the block's rows */
  int *fixed;
  double *target_potential, *residual_weights; /* traces */
  sketcher sketching;
  double *target_sketch, *residual_sketch;
  double *seconds;
  bool failed;
} worker;

/* The sum, over the blocks solved so far, of their subsets less mass times their targets. A
 * partition has one for each part. */
typedef struct {
  double *potential; /* its trace */
  double *total;     /* of its weights */
  double *sketch;    /* for the margins' terms */
} residual;

typedef struct {
  const subset_problem *p;
  target_measure local;
  const block_list *list;
  const block_solver *solver;
  kernel carried; /* what the landmarks carry */
  nystrom landmarks;
  bearings means;
  size_t trace_size;  /* a measure's trace is its potential at the landmarks, then its bearings */
  size_t sketch_size; /* 0 if there is no sketch */
  rng stream;
  worker *workers;
  residual *residuals; /* one for each chain */
  size_t parts, chains, step;
  solution out;
} driver;

static block block_at(const driver *d, const block_range *range, const residual *r, worker *w) {
  block b = {.whole = d->p,
             .target = {d->list->rows + range->from, w->weights, range->to - range->from, 1},
             .fixed = {w->fixed, NULL, 0, 1},
             .n_pick = range->pick_to - range->pick_from,
             .picks = d->list->picks + range->pick_from,
             .residual = {d->landmarks.rows.rows, w->residual_weights, d->landmarks.rows.count, 1},
             .surplus = r->total,
             .landmarks = &d->landmarks,
             .means = &d->means,
             .missed_means = w->residual_weights + d->landmarks.rows.count,
             .sketch = d->sketch_size > 0 ? w->residual_sketch : NULL};
  double total = 0;
  for (size_t i = 0; i < b.target.count; i++) {
    w->weights[i] = weight_of(&d->local, b.target.rows[i]);
    total += w->weights[i];
    if (role_of(d->p, b.target.rows[i]) == FIXED) {
      w->fixed[b.fixed.count++] = b.target.rows[i];
    }
  }
  for (size_t i = 0; i < b.target.count; i++) {
    w->weights[i] /= total;
  }
  b.mass = total * (double)d->p->n;
  return b;
}

static void add_trace(const runtime *rt, const driver *d, const kernel *k, const measure *m,
                      double *trace) {
  add_product(rt, k, m, &d->landmarks.rows, trace);
  add_bearings(&d->means, k, m, trace + d->landmarks.rows.count);
}

/* The block gets r - total(r) target, whose weights sum to 0. */
static void give_residual(const runtime *rt, const driver *d, const block *b, const residual *r,
                          worker *w) {
  const size_t count = d->trace_size;
  memset(w->target_potential, 0, count * sizeof(double));
  add_trace(rt, d, &d->carried, &b->target, w->target_potential);
  memcpy(w->residual_weights, r->potential, d->parts * count * sizeof(double));
  for (size_t part = 0; part < d->parts; part++) {
    add_scaled(w->residual_weights + part * count, -r->total[part], w->target_potential, count);
    nystrom_weights(b->landmarks, w->residual_weights + part * count);
  }
  const measure carried = {b->residual.rows, b->residual.weights, b->residual.count, -1};
  add_bearings(&d->means, &d->carried, &carried, w->residual_weights + carried.count);
  if (b->sketch) {
    memset(w->target_sketch, 0, d->sketch_size * sizeof(double));
    add_sketch(rt, &w->sketching, &b->target, w->target_sketch);
    memcpy(w->residual_sketch, r->sketch, d->sketch_size * sizeof(double));
    add_scaled(w->residual_sketch, -r->total[0], w->target_sketch, d->sketch_size);
  }
}

static void add_measure(const runtime *rt, const driver *d, const measure *m, size_t part,
                        residual *r) {
  add_trace(rt, d, &d->carried, m, r->potential + part * d->trace_size);
  for (size_t i = 0; i < m->count; i++) {
    r->total[part] += measure_weight(m, i);
  }
}

static void add_errors(const runtime *rt, const driver *d, const block *b, const measure *picked,
                       worker *w, residual *r) {
  const size_t count = d->trace_size;
  const block_solver *const s = d->solver;
  for (size_t part = 0; part < d->parts; part++) {
    const measure own = s->parts > 0 ? s->part_measure(w->workspace, part) : *picked;
    const double mass = s->parts > 0 ? s->shares[part] * b->mass : b->mass;
    add_measure(rt, d, &own, part, r);
    add_measure(rt, d, &b->fixed, part, r);
    add_scaled(r->potential + part * count, -mass, w->target_potential, count);
    r->total[part] -= mass;
  }
  if (b->sketch) {
    add_sketch(rt, &w->sketching, picked, r->sketch);
    add_sketch(rt, &w->sketching, &b->fixed, r->sketch);
    add_scaled(r->sketch, -b->mass, w->target_sketch, d->sketch_size);
  }
}

static void solve_block(const runtime *rt, const driver *d, size_t index, worker *w, residual *r) {
  const block b = block_at(d, d->list->blocks + index, r, w);
  const size_t first = d->list->blocks[index].pick_from;
  const solution out = {d->out.rows + first, d->out.stride, w->seconds,
                        d->out.weights ? d->out.weights + first : NULL};
  rng stream = rng_child(d->stream, index);
  if (b.residual.count > 0) {
    give_residual(rt, d, &b, r, w);
  }
  if (b.n_pick + d->solver->parts > 0 && !d->solver->solve(rt, w->workspace, &b, &stream, out)) {
    w->failed = true;
  } else if (b.residual.count > 0) {
    const measure picked = {out.rows + (d->solver->stages - 1) * out.stride, out.weights, b.n_pick,
                            1};
    add_errors(rt, d, &b, &picked, w, r);
  }
}

static size_t chain_start(const driver *d, size_t chain) {
  return chain * d->list->count / d->chains;
}

static void advance_chain(const runtime *rt, const driver *d, size_t chain, size_t thread) {
  const size_t index = chain_start(d, chain) + d->step;
  if (index + 1 < chain_start(d, chain + 1)) {
    solve_block(rt, d, index, d->workers + thread, d->residuals + chain);
  }
}

static void chain_task(void *shared, size_t chain, size_t thread) {
  const runtime alone = runtime_in_task();
  advance_chain(&alone, shared, chain, thread);
}

/* A task cannot be interrupted, so long blocks come in turn. The result is the same. */
static void advance_chains(const runtime *rt, driver *d, double block_work) {
  if (block_work <= MOST_TASK_WORK) {
    parallel_for(rt, d->chains, block_work * (double)d->chains, chain_task, d);
    return;
  }
  for (size_t chain = 0; chain < d->chains; chain++) {
    advance_chain(rt, d, chain, 0);
  }
}

/* Chains stop one block short. Those last blocks come in turn, and cancel what all chains left. */
static void run_chains(const runtime *rt, driver *d, double work) {
  const size_t count = d->list->count;
  const size_t steps = d->chains > 1 ? ceil_div(count, d->chains) - 1 : 0;
  for (d->step = 0; d->step < steps; d->step++) {
    advance_chains(rt, d, work / (double)count);
  }
  for (size_t chain = 1; chain < d->chains; chain++) {
    add_scaled(d->residuals->potential, 1, d->residuals[chain].potential, d->parts * d->trace_size);
    add_scaled(d->residuals->total, 1, d->residuals[chain].total, d->parts);
    add_scaled(d->residuals->sketch, 1, d->residuals[chain].sketch, d->sketch_size);
  }
  const void *const mark = rt->mark();
  for (size_t i = 0; i < (d->chains > 1 ? d->chains : count); i++) {
    solve_block(rt, d, d->chains > 1 ? chain_start(d, i + 1) - 1 : i, d->workers, d->residuals);
    rt->release(mark);
  }
}

static void create_workers(const runtime *rt, driver *d, size_t count, rng stream) {
  capacity most = {.landmarks = d->landmarks.rows.count};
  for (const block_range *b = d->list->blocks; b < d->list->blocks + d->list->count; b++) {
    most.rows = max_size(most.rows, b->to - b->from);
    most.candidates = max_size(most.candidates, b->candidates);
    most.n_pick = max_size(most.n_pick, b->pick_to - b->pick_from);
  }
  most.strata = min_size(most.n_pick, d->p->rules.strata);
  d->workers = ALLOCATE(rt, worker, count);
  for (size_t i = 0; i < count; i++) {
    d->workers[i] = (worker){
        .workspace = d->solver->create(rt, d->solver->settings, d->p, &most, stream),
        .weights = ALLOCATE(rt, double, most.rows),
        .fixed = ALLOCATE(rt, int, min_size(d->p->n, most.rows)),
        .target_potential = ALLOCATE(rt, double, d->trace_size),
        .residual_weights = ALLOCATE(rt, double, d->parts * d->trace_size),
        .sketching = d->sketch_size > 0 ? sketcher_create(rt, d->p->k) : (sketcher){.k = NULL},
        .target_sketch = ALLOCATE(rt, double, d->sketch_size),
        .residual_sketch = ALLOCATE(rt, double, d->sketch_size),
        .seconds = ZEROS(rt, double, d->solver->stages)};
  }
}

/* Landmarks are spread evenly along the blocks. */
static nystrom spread_landmarks(const runtime *rt, const kernel *k, const block_list *list,
                                size_t wanted) {
  const size_t rows = list->blocks[list->count - 1].to;
  const size_t count = min_size(wanted, rows);
  int *const landmarks = ALLOCATE(rt, int, count);
  for (size_t i = 0; i < count; i++) {
    landmarks[i] = list->rows[(2 * i + 1) * rows / (2 * count)];
  }
  return count > 0 ? nystrom_create(rt, k, landmarks, count) : (nystrom){.factor = NULL};
}

/* The chains share n (local weights - target) equally. */
static void start_residuals(const runtime *rt, driver *d, const double *local_weights) {
  const size_t count = d->trace_size;
  const size_t rows = d->p->k->x.count;
  double *const start = ZEROS(rt, double, d->parts *count);
  double *const sketch = ZEROS(rt, double, d->sketch_size);
  if (local_weights && count > 0) {
    const void *const mark = rt->mark();
    double *const difference = ALLOCATE(rt, double, rows);
    for (size_t row = 0; row < rows; row++) {
      difference[row] = local_weights[row] - weight_of(&d->p->target, (int)row);
    }
    const measure error = {NULL, difference, rows, fraction(d->p->n, d->chains)};
    add_trace(rt, d, &d->carried, &error, start);
    if (d->sketch_size > 0) {
      (d->p->k->margins->brief_presample ? add_brief_sketch
                                         : add_sketch)(rt, &d->workers->sketching, &error, sketch);
    }
    rt->release(mark);
  }
  d->residuals = ALLOCATE(rt, residual, d->chains);
  for (size_t chain = 0; chain < d->chains; chain++) {
    d->residuals[chain] =
        (residual){ALLOCATE(rt, double, d->parts *count), ZEROS(rt, double, d->parts),
                   ALLOCATE(rt, double, d->sketch_size)};
    memcpy(d->residuals[chain].potential, start, d->parts * count * sizeof(double));
    memcpy(d->residuals[chain].sketch, sketch, d->sketch_size * sizeof(double));
  }
}

/* They share the prior equally too. */
static void add_prior(const runtime *rt, const driver *d, measure prior, const double *sketch) {
  kernel stored = d->carried;
  stored.x.index = NULL;
  prior.scale /= (double)d->chains;
  for (residual *r = d->residuals; r < d->residuals + d->chains; r++) {
    add_trace(rt, d, &stored, &prior, r->potential);
    for (size_t i = 0; i < prior.count; i++) {
      r->total[0] += measure_weight(&prior, i);
    }
    if (sketch) {
      add_scaled(r->sketch, prior.scale, sketch, d->sketch_size);
    }
  }
}

bool solve_blocks(const runtime *rt, const subset_problem *p, const block_list *list,
                  const driver_plan *plan, const block_solver *solver, rng stream, solution out) {
  const bool sketched = p->k->margins && solver->reads_sketch && plan->landmarks > 0;
  driver d = {.p = p,
              .local = plan->local_weights ? (target_measure){.weights = plan->local_weights}
                                           : p->target,
              .list = list,
              .solver = solver,
              .carried = sketched ? without_margins(p->k) : *p->k,
              .sketch_size = sketched ? sketch_size(p->k) : 0,
              .stream = rng_child(stream, 1),
              .parts = max_size(1, solver->parts),
              .chains = max_size(1, min_size(plan->chains, list->count / 2)),
              .out = out};
  d.landmarks = spread_landmarks(rt, &d.carried, list, plan->landmarks);
  if (solver->reads_sketch) {
    d.means = bearings_create(rt, p->k, &d.landmarks.rows);
  }
  d.trace_size = d.landmarks.rows.count + d.means.dims;
  const size_t workers = min_size(rt->threads, d.chains);
  create_workers(rt, &d, workers, rng_child(stream, 3));
  start_residuals(rt, &d, plan->local_weights);
  if (plan->prior.count > 0) {
    add_prior(rt, &d, plan->prior, plan->prior_sketch);
  }
  run_chains(rt, &d, plan->work);
  bool failed = false;
  for (size_t i = 0; i < workers; i++) {
    add_scaled(out.seconds, 1, d.workers[i].seconds, solver->stages);
    failed |= d.workers[i].failed;
  }
  return !failed;
}
