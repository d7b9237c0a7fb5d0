#include "kernel/point_gradient.h"

#include <math.h>
#include <string.h>

enum { POINTS_PER_POLL = 256 };

/* Added to a divisor, it turns 0 / 0 into 0 and changes nothing else. */
#define NEVER_ZERO 1e-200

typedef struct {
  const kernel *k;
  panel rows;
  const double *columns; /* coordinate d of the rows starts at d * stride */
  size_t stride;
  const double *ones;
  const double *points;
  size_t count;
  double *values, *gradients;
} slope_job;

static void add_radial(const slope_job *job, const double *point, size_t from, size_t width,
                       const double *values, double *gradient) {
  const kernel *const k = job->k;
  const formula f = kernel_formula(k);
  double slopes[SPAN];
  if (k->family == KERNEL_ENERGY) {
    memcpy(slopes, values, sizeof slopes);
  } else {
    formula distance = f;
    distance.family = KERNEL_ENERGY;
    simd->block(&distance, &point, 1, 1, job->rows.f64 + from * k->x.dims, SPAN, slopes);
  }
  simd->radial_derivative(&f, values, slopes);
  const double total = simd->dot(slopes, job->ones, width);
  for (size_t d = 0; d < numeric_dims(&k->x); d++) {
    gradient[d] +=
        point[d] * total - simd->dot(slopes, job->columns + d * job->stride + from, width);
  }
}

static inline double sign(double x) {
  return x / (fabs(x) + NEVER_ZERO);
}

/* The derivative of the factor that simd/product.h describes, over the factor itself. */
static void relative_slopes(const double *p, double x, const double *restrict y,
                            double *restrict factors) {
  const double level = p[1] * sign(x - 0.5) + p[2];
  const double kink = p[3];
  const double bend = 2 * p[4];
  for (size_t j = 0; j < SPAN; j++) {
    const double gap = x - y[j];
    const double size = fabs(gap) + 1e-100;
    factors[j] = ((level + bend * gap) * size + kink * gap) / (size * factors[j] + NEVER_ZERO);
  }
}

static void add_factors(const slope_job *job, const double *point, size_t from, size_t width,
                        const double *values, double *gradient) {
  formula line = kernel_formula(job->k);
  line.dims = 1;
  double slopes[SPAN];
  for (size_t d = 0; d < job->k->x.dims; d++) {
    const double *const x = point + d;
    const double *const column = job->columns + d * job->stride + from;
    simd->block(&line, &x, 1, 1, column, SPAN, slopes);
    relative_slopes(line.parameters, *x, column, slopes);
    gradient[d] += simd->dot(slopes, values, width);
  }
}

static void slope_task(void *shared, size_t group, size_t thread) {
  (void)thread;
  const slope_job *const job = shared;
  const kernel *const k = job->k;
  const size_t first = group * BLOCK_ROWS;
  const size_t height = min_size(BLOCK_ROWS, job->count - first);
  const double *points[BLOCK_ROWS];
  for (size_t i = 0; i < height; i++) {
    points[i] = job->points + (first + i) * k->x.dims;
  }
  const formula f = kernel_formula(k);
  double block[BLOCK_ROWS * SPAN];
  for (size_t from = 0; from < k->x.count; from += SPAN) {
    const size_t width = min_size(SPAN, k->x.count - from);
    simd->block(&f, points, 1, height, job->rows.f64 + from * k->x.dims, SPAN, block);
    for (size_t i = 0; i < height; i++) {
      const double *const values = block + i * SPAN;
      double *const gradient = job->gradients + (first + i) * k->x.dims;
      job->values[first + i] += simd->dot(values, job->ones, width);
      (kernel_is_radial(k) ? add_radial : add_factors)(job, points[i], from, width, values,
                                                       gradient);
    }
  }
}

void embedding_gradient(const runtime *rt, const kernel *k, const double *points, size_t count,
                        double *values, double *gradients) {
  /* Loops of one fixed length are the ones that compilers vectorise, so the last row is repeated to
   * fill a span. */
  const size_t stride = ceil_div(k->x.count, SPAN) * SPAN;
  int *const rows = ALLOCATE(rt, int, stride);
  double *const columns = ALLOCATE(rt, double, stride * k->x.dims);
  double *const ones = ALLOCATE(rt, double, SPAN);
  for (size_t j = 0; j < stride; j++) {
    rows[j] = (int)min_size(j, k->x.count - 1);
    ones[j % SPAN] = 1;
    for (size_t d = 0; d < k->x.dims; d++) {
      columns[d * stride + j] = kernel_point(k, rows[j])[d];
    }
  }
  slope_job job = {.k = k,
                   .rows = panel_of(rt, k, rows, stride),
                   .columns = columns,
                   .stride = stride,
                   .ones = ones};
  for (size_t first = 0; first < count; first += POINTS_PER_POLL) {
    job.count = min_size(POINTS_PER_POLL, count - first);
    job.points = points + first * k->x.dims;
    job.values = values + first;
    job.gradients = gradients + first * k->x.dims;
    const double work = 3 * (double)(job.count * stride) * kernel_work(k);
    parallel_for(rt, ceil_div(job.count, BLOCK_ROWS), work, slope_task, &job);
  }
  for (size_t i = 0; i < count; i++) {
    values[i] /= (double)k->x.count;
    for (size_t d = 0; d < k->x.dims; d++) {
      gradients[i * k->x.dims + d] /= (double)k->x.count;
    }
  }
}
