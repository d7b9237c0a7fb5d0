#include "weights/sweeps.h"

#include <string.h>

enum {
  CUT_SAMPLE = 16, /* so few rows give a direction that differs from one sweep to the next */
  BLOCK_PAIRS = 256
};

#define LEAST_GAIN 0.005 /* the share of all its gains below which a block takes no more steps */

sweeper sweeper_create(const runtime *rt, const convex_problem *p) {
  const size_t size = p->set.size;
  const size_t most_blocks = 2 + 2 * size / SWEEP_BLOCK;
  sweeper s = {.rt = rt,
               .problem = p,
               .rough = rough_create(rt, p->k),
               .across = direction_create(rt, &p->k->x),
               .stream = {1},
               .items = ALLOCATE(rt, ranked, size),
               .scratch = ALLOCATE(rt, ranked, size),
               .rows = ALLOCATE(rt, int, size),
               .first = ZEROS(rt, size_t, most_blocks),
               .changed = ALLOCATE(rt, int, size),
               .changes = ALLOCATE(rt, double, size),
               .first_change = ZEROS(rt, size_t, most_blocks),
               .product = ALLOCATE(rt, double, size),
               .residual = ALLOCATE(rt, double, p->moment_count + 1)};
  runtime *const in_task = ALLOCATE(rt, runtime, 1);
  *in_task = runtime_in_task();
  for (size_t i = 0; i < 2; i++) {
    s.pair[i] = steps_create(rt, p, SWEEP_BLOCK, BLOCK_RANK, F32);
    s.pair[i]->rt = in_task;
  }
  return s;
}

simplex block_set(const convex_problem *p, size_t count, double total, double max_norm2) {
  return (simplex){count, fmin(1, p->set.cap / total), 1, fmin(2, max_norm2 / (total * total))};
}

double block_work(const kernel *k) {
  return 2e6 + 2e6 * rough_work(k);
}

static void sort_across(sweeper *s, int *rows, size_t count) {
  int sample[CUT_SAMPLE];
  for (size_t i = 0; i < CUT_SAMPLE; i++) {
    sample[i] = rows[rng_below(&s->stream, count)];
  }
  direction_fit(&s->across, sample, CUT_SAMPLE, &s->stream);
  for (size_t i = 0; i < count; i++) {
    s->items[i] = rank_of((float)direction_project(&s->across, rows[i]), rows[i]);
  }
  sort_ranked(s->items, count, s->scratch);
  for (size_t i = 0; i < count; i++) {
    rows[i] = index_of(s->items[i]);
  }
  runtime_poll(s->rt, (double)(count * (20 + stored_dims(s->across.x))));
}

/* Cuts the next `count` rows into blocks that are at least half full. The place of a cut is random,
 * or cuts along one line would fall alike in every sweep. */
static void cut_rows(sweeper *s, size_t count, cut_kind kind) {
  const size_t from = s->first[s->blocks];
  if (count <= SWEEP_BLOCK) {
    s->first[++s->blocks] = from + count;
    return;
  }
  if (kind == NEIGHBOURS) {
    sort_across(s, s->rows + from, count);
  }
  const size_t least =
      count <= (size_t)2 * SWEEP_BLOCK ? max_size(count - SWEEP_BLOCK, SWEEP_BLOCK / 2) : count / 3;
  const size_t cut = least + rng_below(&s->stream, count - 2 * least + 1);
  cut_rows(s, cut, kind);
  cut_rows(s, count - cut, kind);
}

static size_t block_size(const sweeper *s, size_t b) {
  return s->first[b + 1] - s->first[b];
}

static measure changes_between(const sweeper *s, size_t from, size_t to) {
  return (measure){s->changed + from, s->changes + from, to - from, 1};
}

typedef struct {
  sweeper *s;
  const sweep_request *request;
  double *weights;
  size_t next;  /* the block to open, while the one before is solved */
  size_t early; /* the changes that reach it meanwhile */
  double spare; /* by how much the weights' squared norm may grow */
  double fall;
} sweep_job;

/* The best weights that a block has had. They are divided by their total, as is its gradient. */
typedef struct {
  double weights[SWEEP_BLOCK], gradient[SWEEP_BLOCK];
  double fall;
} block_state;

/* Momentum can overshoot, and pairs can move further from the moments than steps restore. */
static void keep_if_better(const convex_steps *block, block_state *best) {
  double fall = 0;
  for (size_t i = 0; i < block->set.size; i++) {
    fall += (best->weights[i] - block->weights[i]) * (best->gradient[i] + block->gradient[i]);
  }
  if (fall > 0) {
    memcpy(best->weights, block->weights, block->set.size * sizeof(double));
    memcpy(best->gradient, block->gradient, block->set.size * sizeof(double));
    best->fall += fall;
  }
}

static void record_changes(sweep_job *job, size_t b, double total, const double *weights) {
  sweeper *const s = job->s;
  const convex_steps *const block = s->pair[b % 2];
  for (size_t i = 0; i < block->set.size; i++) {
    const int row = s->rows[s->first[b] + i];
    const double weight = fmin(s->problem->set.cap, total * weights[i]);
    const double change = weight - job->weights[row];
    if (change != 0) {
      s->changed[s->first_change[b + 1]] = row;
      s->changes[s->first_change[b + 1]++] = change;
      job->spare -= change * (weight + job->weights[row]);
      job->weights[row] = weight;
    }
    if (block->moments.count > 0) {
      add_scaled(s->residual, change, moments_at(&block->moments, row), block->moments.count);
    }
  }
}

static void solve_block(sweep_job *job, size_t b) {
  const sweeper *const s = job->s;
  convex_steps *const block = s->pair[b % 2];
  const int *const rows = s->rows + s->first[b];
  const size_t count = block_size(s, b);
  block_state best = {.fall = 0};
  double total = 0;
  double max_norm2 = job->spare;
  for (size_t i = 0; i < count; i++) {
    total += job->weights[rows[i]];
    max_norm2 += job->weights[rows[i]] * job->weights[rows[i]];
    best.gradient[i] = job->request->gradient[rows[i]] + s->product[s->first[b] + i];
  }
  s->first_change[b + 1] = s->first_change[b];
  const double most = fmin(s->problem->set.cap, max_norm2 / (total + 1e-300)) * (double)count;
  if (total == 0 || total > (1 - 1e-9) * most) { /* no other weights have this total */
    return;
  }
  add_moment_product(block->rt, &block->moments, &block->working.points, job->request->rho,
                     s->residual, best.gradient);
  const double level = best.gradient[0];
  for (size_t i = 0; i < count; i++) {
    best.gradient[i] = block->gradient[i] = (best.gradient[i] - level) / total;
    best.weights[i] = block->weights[i] = job->weights[rows[i]] / total;
  }
  block->set = block_set(s->problem, count, total, max_norm2);
  descend_in_metric(block, job->request->goal / total, job->request->iterations, LEAST_GAIN);
  keep_if_better(block, &best);
  if (block->metric.prox.shrink == 1) {
    exchange_pairs(block, job->request->goal / total, BLOCK_PAIRS);
    keep_if_better(block, &best);
  }
  if (best.fall > 0) {
    job->fall += total * total * best.fall;
    record_changes(job, b, total, best.weights);
  }
}

/* Adds the product of some changes at a block that is open. */
static void reach_block(const runtime *rt, const sweeper *s, size_t b, measure changes) {
  add_rough_product(rt, s->problem->k, &changes, &s->pair[b % 2]->rough, &s->rough,
                    s->product + s->first[b]);
}

static void solve_or_open(void *data, size_t index, size_t thread) {
  (void)thread;
  sweep_job *const job = data;
  const sweeper *const s = job->s;
  const size_t b = job->next;
  if (index == 0 && b > 0) {
    solve_block(job, b - 1);
  } else if (index == 1 && b < s->blocks) {
    convex_steps *const block = s->pair[b % 2];
    steps_open(block, s->rows + s->first[b], block_size(s, b), job->request->rho, BLOCK_RANK);
    reach_block(block->rt, s, b, changes_between(s, 0, job->early));
  }
}

double sweep_blocks(sweeper *s, const sweep_request *request, double *weights) {
  const convex_problem *const p = s->problem;
  memcpy(s->rows, request->rows, p->set.size * sizeof(int));
  memset(s->product, 0, p->set.size * sizeof(double));
  memset(s->residual, 0, p->moment_count * sizeof(double));
  rng_draw(&s->stream, s->rows, request->count, request->count);
  s->blocks = 0;
  cut_rows(s, request->count, request->kind);
  sweep_job job = {.s = s,
                   .request = request,
                   .weights = weights,
                   .spare = p->set.max_norm2 - simd->dot(weights, weights, p->set.size)};
  const size_t most_early = (size_t)(block_work(p->k) / (1.5 * SWEEP_BLOCK * rough_work(p->k)));
  for (; job.next <= s->blocks; job.next++) {
    job.early = job.next > 0 ? min_size(s->first_change[job.next - 1], most_early) : 0;
    parallel_for(s->rt, 2, block_work(p->k), solve_or_open, &job);
    if (job.next < s->blocks) {
      reach_block(s->rt, s, job.next, changes_between(s, job.early, s->first_change[job.next]));
    }
  }
  return job.fall;
}

void add_sweep_product(sweeper *s, double *potential) {
  const size_t size = s->problem->set.size;
  for (size_t b = 0; b <= s->blocks; b++) {
    const bool left_out = b == s->blocks;
    const measure changes =
        changes_between(s, left_out ? 0 : s->first_change[b], s->first_change[s->blocks]);
    add_rough_product_at(s->rt, s->problem->k, &changes, s->rows + s->first[b],
                         left_out ? size - s->first[b] : block_size(s, b),
                         s->product + s->first[b]);
  }
  for (size_t i = 0; i < size; i++) {
    potential[s->rows[i]] += s->product[i];
  }
}

double sweep_work(const sweeper *s) {
  const convex_problem *const p = s->problem;
  const double pairs = (double)p->set.size * (double)s->first_change[s->blocks];
  return pairs * rough_work(p->k) + (double)s->blocks * block_work(p->k);
}

double sweep_length(const sweeper *s) {
  return sqrt(simd->dot(s->changes, s->changes, s->first_change[s->blocks]));
}
