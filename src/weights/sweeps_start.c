#include "weights/sweeps_start.h"

#include "weights/potential.h"

enum {
  START_ITERATIONS = 12,
  FEW_ROWS = SWEEP_BLOCK / 8,
  SAMPLES = 8,                  /* of a large table; together they cost an eighth of its sweep */
  SAMPLE_ROWS = 5 * SWEEP_BLOCK /* or more; a smaller table's samples are blocks */
};

/* The first `size` of the sweeper's rows, in equal parts. */
typedef struct {
  const sweeper *s;
  size_t size, parts, first;
  double rho;
  double *weights;
} start_job;

static size_t part_start(const start_job *job, size_t part) {
  return part * job->size / job->parts;
}

static void keep_part(const start_job *job, size_t part, const double *weights) {
  const size_t from = part_start(job, part);
  const size_t count = part_start(job, part + 1) - from;
  for (size_t i = 0; i < count; i++) {
    job->weights[job->s->rows[from + i]] =
        fmin(job->s->problem->set.cap, fraction(count, job->size) * weights[i]);
  }
}

static simplex part_set(const start_job *job, size_t part) {
  const size_t count = part_start(job, part + 1) - part_start(job, part);
  const double total = fraction(count, job->size);
  return block_set(job->s->problem, count, total, total * job->s->problem->set.max_norm2);
}

static void match_block(void *data, size_t index, size_t thread) {
  (void)thread;
  const start_job *const job = data;
  const convex_problem *const p = job->s->problem;
  const int *const rows = job->s->rows + part_start(job, job->first + index);
  convex_steps *const block = job->s->pair[index];
  block->set = part_set(job, job->first + index);
  const size_t count = block->set.size;
  steps_open(block, rows, count, job->rho, BLOCK_RANK);
  for (size_t i = 0; i < count; i++) {
    block->weights[i] = fraction(1, count);
    block->gradient[i] = -p->embedding[rows[i]];
  }
  steps_multiply(block, block->weights, p->kernel_size);
  add_scaled(block->gradient, 1, block->product, count);
  descend_in_metric(block, p->absolute, START_ITERATIONS, 0);
  keep_part(job, job->first + index, block->weights);
}

static void match_blocks(start_job job) {
  for (; job.first < job.parts; job.first += 2) {
    parallel_for(job.s->rt, min_size(2, job.parts - job.first), 4 * block_work(job.s->problem->k),
                 match_block, &job);
  }
}

/* A sample is a problem of its own, without moments, which gets a start and one sweep. */
static void match_sample(const start_job *job, size_t part) {
  const runtime *const rt = job->s->rt;
  const convex_problem *const whole = job->s->problem;
  const int *const rows = job->s->rows + part_start(job, part);
  const simplex set = part_set(job, part);
  const void *const mark = rt->mark();
  int *const index = ALLOCATE(rt, int, set.size);
  int *const all = ALLOCATE(rt, int, set.size);
  double *const embedding = ALLOCATE(rt, double, set.size);
  for (size_t i = 0; i < set.size; i++) {
    index[i] = stored_row(&whole->k->x, rows[i]);
    all[i] = (int)i;
    embedding[i] = whole->embedding[rows[i]];
  }
  kernel k = *whole->k;
  k.x.index = index;
  k.x.count = set.size;
  const convex_problem p = {.k = &k,
                            .embedding = embedding,
                            .set = set,
                            .absolute = whole->absolute,
                            .kernel_size = whole->kernel_size};
  sweeper s = sweeper_create(rt, &p);
  double *const weights = ALLOCATE(rt, double, set.size);
  double *const gradient = ALLOCATE(rt, double, set.size);
  start_sweeps(&s, 0, weights);
  rough_potential(rt, &k, weights, gradient);
  add_scaled(gradient, -1, embedding, set.size);
  const sweep_request request = {all,        set.size, NEIGHBOURS, SWEEP_ITERATIONS,
                                 p.absolute, 0,        gradient};
  sweep_blocks(&s, &request, weights);
  keep_part(job, part, weights);
  rt->release(mark);
}

void start_sweeps(sweeper *s, double rho, double *weights) {
  const simplex *const set = &s->problem->set;
  for (size_t i = 0; i < set->size; i++) {
    s->rows[i] = (int)i;
    weights[i] = 0;
  }
  rng_draw(&s->stream, s->rows, set->size, set->size);
  /* If one block's weights rest on few rows, so will the best, and a working set grows to them. */
  if (FEW_ROWS * fmin(set->cap, set->max_norm2) >= 1) {
    match_blocks((start_job){s, SWEEP_BLOCK, 1, 0, rho, weights});
    if (count_positive(weights, set->size) < FEW_ROWS) {
      return;
    }
  }
  if (set->size < (size_t)SAMPLES * SAMPLE_ROWS) {
    match_blocks((start_job){s, set->size, ceil_div(set->size, SWEEP_BLOCK), 0, rho, weights});
    return;
  }
  for (size_t part = 0; part < SAMPLES; part++) {
    match_sample(&(start_job){s, set->size, SAMPLES, 0, rho, weights}, part);
  }
}
