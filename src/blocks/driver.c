#include "blocks/driver.h"

#include "blocks/block_problem.h"
#include "blocks/landmark_correction.h"
#include "blocks/presample.h"

#include <string.h>

typedef struct {
  block_problem block;
  search_workspace search;
  double *target, *potential; /* at the landmarks */
  double seconds[MAX_STAGES];
  bool failed;
} worker;

/* A lane is a run of neighbouring blocks, with the error that those solved so far have left. */
typedef struct {
  double *potential;
  double mass;
} carry;

typedef struct {
  const request *r;
  const quantize_plan *plan;
  partition parts;
  far_field far;
  rng stream;
  worker *workers;
  carry *carries;
  size_t lanes, step;
  search_result *result;
} job;

/* The carry's surplus mass is set against the block's own rows, so that what is left sums to 0. */
static void receive_carry(const runtime *rt, const job *j, worker *w, const carry *c) {
  const size_t count = j->far.landmarks.count;
  selection *const p = &w->block.problem;
  memset(w->target, 0, count * sizeof(double));
  add_product(rt, p->k, &w->block.target, &j->far.landmarks, w->target);
  if (p->seats > 0) {
    memcpy(w->potential, c->potential, count * sizeof(double));
    add_scaled(w->potential, -c->mass, w->target, count);
    far_field_apply(rt, &j->far, w->potential, &p->points, p->held);
  }
}

static void pass_carry(const runtime *rt, const job *j, const worker *w, const int *rows,
                       carry *c) {
  const selection *const p = &w->block.problem;
  const measure chosen = {rows, NULL, p->seats, 1};
  add_product(rt, p->k, &chosen, &j->far.landmarks, c->potential);
  add_product(rt, p->k, &w->block.fixed, &j->far.landmarks, c->potential);
  add_scaled(c->potential, -w->block.mass, w->target, j->far.landmarks.count);
  c->mass += p->n - w->block.mass;
}

static void solve_block(const runtime *rt, const job *j, size_t index, worker *w, carry *c) {
  const block *const b = j->parts.blocks + index;
  const size_t stages = j->plan->search.stages;
  const double started = runtime_seconds();
  rng stream = rng_child(j->stream, index);
  search_result found = {{NULL}, {0}, false};
  for (size_t stage = 0; stage < stages; stage++) {
    found.rows[stage] = j->result->rows[stage] + b->seat_from;
  }
  block_problem_fill(rt, &w->block, j->r, &j->parts, b, stages > 1 ? &stream : NULL);
  if (j->plan->landmarks > 0) {
    receive_carry(rt, j, w, c);
  }
  w->seconds[0] += runtime_seconds() - started;
  if (b->seat_to > b->seat_from) {
    search(rt, &w->block.problem, &w->search, &stream, &found);
    w->failed |= found.failed;
  }
  if (j->plan->landmarks > 0) {
    pass_carry(rt, j, w, found.rows[stages - 1], c);
  }
  for (size_t stage = 0; stage < stages; stage++) {
    w->seconds[stage] += found.seconds[stage];
  }
}

static size_t lane_start(const job *j, size_t lane) {
  return lane * j->parts.count / j->lanes;
}

static void advance_lane(void *shared, size_t lane, size_t thread) {
  const job *const j = shared;
  const runtime alone = runtime_in_task();
  const size_t index = lane_start(j, lane) + j->step;
  if (index + 1 < lane_start(j, lane + 1)) {
    solve_block(&alone, j, index, j->workers + thread, j->carries + lane);
  }
}

/* Lanes stop one block short. Those last blocks come in turn, and cancel what all lanes left. */
static void solve_blocks(const runtime *rt, job *j) {
  const size_t count = j->parts.count;
  const size_t steps = j->lanes > 1 ? ceil_div(count, j->lanes) - 1 : 0;
  for (j->step = 0; j->step < steps; j->step++) {
    parallel_for(rt, j->lanes, j->plan->block_work * (double)j->lanes, advance_lane, j);
  }
  for (size_t lane = 1; lane < j->lanes; lane++) {
    add_scaled(j->carries->potential, 1, j->carries[lane].potential, j->far.landmarks.count);
    j->carries->mass += j->carries[lane].mass;
  }
  const size_t left = j->lanes > 1 ? j->lanes : count;
  for (size_t i = 0; i < left; i++) {
    solve_block(rt, j, j->lanes > 1 ? lane_start(j, i + 1) - 1 : i, j->workers, j->carries);
  }
}

static void create_workers(const runtime *rt, job *j, size_t count) {
  capacity most = {0, 0, 0};
  size_t most_rows = 0;
  for (const block *b = j->parts.blocks; b < j->parts.blocks + j->parts.count; b++) {
    most.candidates = max_size(most.candidates, b->candidates);
    most.seats = max_size(most.seats, b->seat_to - b->seat_from);
    most_rows = max_size(most_rows, b->to - b->from);
  }
  most.strata = min_size(most.seats, j->r->strata);
  const search_shared shared = search_share(rt, j->r->k, &j->plan->search, &j->stream);
  j->workers = ALLOCATE(rt, worker, count);
  for (size_t i = 0; i < count; i++) {
    j->workers[i] = (worker){.block = block_problem_create(rt, j->r, &most, most_rows),
                             .search = search_create(rt, j->r->k, &j->plan->search, &shared, &most),
                             .target = ALLOCATE(rt, double, j->plan->landmarks),
                             .potential = ALLOCATE(rt, double, j->plan->landmarks)};
  }
}

static measure target_of(const request *r, double scale) {
  return (measure){NULL, r->weights, r->k->x.count,
                   r->weights ? scale : scale / (double)r->k->x.count};
}

/* Landmarks are spread along the partition's order. The lanes share the presample's own error. */
static void start_far_field(const runtime *rt, job *j, const request *table, const int *sampled) {
  const size_t count = min_size(j->plan->landmarks, j->r->k->x.count);
  j->carries = ALLOCATE(rt, carry, j->lanes);
  for (size_t lane = 0; lane < j->lanes; lane++) {
    j->carries[lane] = (carry){ZEROS(rt, double, count), 0};
  }
  if (count == 0) {
    return;
  }
  int *const landmarks = ALLOCATE(rt, int, count);
  for (size_t i = 0; i < count; i++) {
    landmarks[i] = j->parts.rows[(2 * i + 1) * j->r->k->x.count / (2 * count)];
  }
  j->far = far_field_create(rt, j->r->k, landmarks, count);
  if (sampled) {
    const measure kept = target_of(j->r, fraction(table->n, j->lanes));
    const measure all = target_of(table, -fraction(table->n, j->lanes));
    add_product(rt, j->r->k, &kept, &j->far.landmarks, j->carries->potential);
    add_product(rt, table->k, &all, &j->far.landmarks, j->carries->potential);
    for (size_t lane = 1; lane < j->lanes; lane++) {
      memcpy(j->carries[lane].potential, j->carries->potential, count * sizeof(double));
    }
  }
}

void quantize(const runtime *rt, const request *r, const quantize_plan *plan, rng stream,
              search_result *result) {
  const double started = runtime_seconds();
  const presample *const sample =
      plan->sample > 0 ? presample_rows(rt, r, plan->sample, rng_child(stream, 0)) : NULL;
  job j = {.r = sample ? &sample->asked : r, .plan = plan, .result = result};
  j.stream = rng_child(stream, 1);
  j.parts = partition_rows(rt, j.r, plan->block, rng_child(stream, 2));
  j.lanes = max_size(1, min_size(plan->lanes, j.parts.count / 2));
  const size_t workers = min_size(rt->threads, j.lanes);
  create_workers(rt, &j, workers);
  start_far_field(rt, &j, r, sample ? sample->rows : NULL);
  const double prepared = runtime_seconds();
  solve_blocks(rt, &j);

  /* Threads overlap, so the stages share the elapsed time in proportion to their own. */
  double busy = 1e-9;
  for (size_t stage = 0; stage < plan->search.stages; stage++) {
    result->seconds[stage] = 0;
    for (size_t i = 0; i < workers; i++) {
      result->failed |= j.workers[i].failed;
      result->seconds[stage] += j.workers[i].seconds[stage];
    }
    busy += result->seconds[stage];
  }
  const double elapsed = runtime_seconds() - prepared;
  const size_t seats = j.parts.blocks[j.parts.count - 1].seat_to;
  for (size_t stage = 0; stage < plan->search.stages; stage++) {
    result->seconds[stage] *= elapsed / busy;
    for (size_t i = 0; sample && i < seats; i++) {
      result->rows[stage][i] = sample->rows[result->rows[stage][i]];
    }
  }
  result->seconds[0] += prepared - started;
}
