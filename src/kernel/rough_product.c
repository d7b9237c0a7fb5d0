#include "kernel/rough_product.h"

#include <string.h>

enum {
  COLUMNS = 1024,       /* that a task meets */
  TERMS = 64,           /* of a sum in single precision */
  SHARES = 16,          /* of the measure's rows, each with sums of its own */
  MOST_WORK = 100000000 /* of one share */
};

typedef struct {
  const kernel *k;
  const measure *m;
  panel at;           /* up to COLUMNS of its slots */
  size_t from, share; /* the first of the measure's rows, and how many a task takes */
  float *points;      /* TERMS for each thread */
  double *sums;       /* COLUMNS for each task */
} rough_job;

static void add_terms(const rough_job *job, const float *points, const float *weights, size_t count,
                      double *sums) {
  const formula f = kernel_formula(job->k);
  ALIGNED float values[BLOCK_ROWS][SPAN];
  const float *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  const size_t width = f.dims > 24 ? SPAN / 2 : SPAN; /* to stay in the first-level cache */
  for (size_t from = 0; from < job->at.count; from += width) {
    const size_t columns = whole_tiles(min_size(width, job->at.count - from));
    ALIGNED float sum[SPAN] = {0};
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
      const size_t height = min_size(BLOCK_ROWS, count - first);
      const float *block[BLOCK_ROWS];
      for (size_t i = 0; i < height; i++) {
        block[i] = points + (first + i) * f.dims;
      }
      simd->block_f32(&f, block, 1, height, job->at.f32 + from * f.dims, columns, (float *)values);
      simd->combine_f32(sum, rows, weights + first, height, columns);
    }
    simd->add_widened(sums + from, sum, columns);
  }
}

/* The measure's scale stays out of the weights: rounded, it would bias every sum alike. */
static void add_share(void *data, size_t index, size_t thread) {
  const rough_job *const job = data;
  const size_t dims = job->k->x.dims;
  float *const points = job->points + thread * TERMS * dims;
  const size_t end = min_size(job->from + (index + 1) * job->share, job->m->count);
  for (size_t next = job->from + index * job->share; next < end;) {
    float weights[TERMS];
    size_t count = 0;
    for (; count < TERMS && next < end; next++) {
      __builtin_prefetch(kernel_point(job->k, measure_row(job->m, min_size(next + 8, end - 1))));
      simd->narrow(kernel_point(job->k, measure_row(job->m, next)), job->at.origin, dims,
                   points + count * dims);
      weights[count] = job->m->weights ? (float)job->m->weights[next] : 1;
      count += weights[count] != 0;
    }
    add_terms(job, points, weights, count, job->sums + index * COLUMNS);
  }
}

static void add_at_panel(const runtime *rt, rough_job *job, double *out) {
  const double row_work = (double)job->at.count * rough_work(job->k);
  const size_t share = min_size(ceil_div(job->m->count, SHARES), (size_t)(MOST_WORK / row_work));
  job->share = TERMS * (1 + share / TERMS);
  const size_t used = min_size(SHARES, ceil_div(job->m->count, job->share));
  memset(job->sums, 0, used * COLUMNS * sizeof(double));
  for (job->from = 0; job->from < job->m->count; job->from += SHARES * job->share) {
    const size_t rows = min_size(SHARES * job->share, job->m->count - job->from);
    parallel_for(rt, ceil_div(rows, job->share), (double)rows * row_work, add_share, job);
  }
  for (size_t i = 0; i < used; i++) {
    add_scaled(out, job->m->scale, job->sums + i * COLUMNS, job->at.count);
  }
}

rough_workspace rough_create(const runtime *rt, const kernel *k) {
  const size_t dims = k->x.sparse ? 0 : k->x.dims;
  return (rough_workspace){.points = ALLOCATE(rt, float, (rt->threads * TERMS * dims)),
                           .sums = ALLOCATE(rt, double, ((size_t)SHARES * COLUMNS))};
}

void add_rough_product(const runtime *rt, const kernel *k, const measure *m, const panel *at,
                       const rough_workspace *work, double *out) {
  if (k->x.sparse) {
    add_product(rt, k, m, at, out);
    return;
  }
  rough_job job = {.k = k, .m = m, .at = *at, .points = work->points, .sums = work->sums};
  for (size_t from = 0; from < at->count; from += COLUMNS) {
    job.at.f32 = at->f32 + from * k->x.dims;
    job.at.count = min_size(COLUMNS, at->count - from);
    add_at_panel(rt, &job, out + from);
  }
}

void add_rough_product_at(const runtime *rt, const kernel *k, const measure *m, const int *rows,
                          size_t count, double *out) {
  if (count == 0) {
    return;
  }
  const void *const mark = rt->mark();
  panel at = k->x.sparse ? panel_of(rt, k, rows, count) : panel_create(rt, k, count, F32);
  if (!k->x.sparse) {
    panel_fill(&at, k, rows, count);
  }
  const rough_workspace work = rough_create(rt, k);
  add_rough_product(rt, k, m, &at, &work, out);
  rt->release(mark);
}
