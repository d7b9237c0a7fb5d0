#include "kernel/point_gradient.h"

#include "simd/simd.h"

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

/* Turns negated distances r into k'(r) / r. */
static void radial_slopes(const kernel *k, const double *restrict values, double *restrict r) {
  const double rate = k->parameters[0] * k->parameters[0];
  const double shape = k->parameters[1];
  if (k->family == KERNEL_ENERGY) {
    for (size_t j = 0; j < SPAN; j++) {
      r[j] = r[j] / (r[j] * r[j] + NEVER_ZERO);
    }
  } else if (k->family == KERNEL_MATERN) {
    const double speed = sqrt(2 * shape * rate);
    for (size_t j = 0; j < SPAN; j++) {
      const double s = -speed * r[j];
      const double ratio = shape < 1   ? s / (s * s + NEVER_ZERO)
                           : shape < 2 ? 1 / (1 + s)
                                       : (1 + s) / (3 + s * (3 + s));
      r[j] = -speed * speed * ratio * values[j];
    }
  } else {
    const double growth = k->family == KERNEL_IMQ ? rate : 0;
    const double factor = k->family == KERNEL_IMQ ? -2 * shape * rate : -rate;
    for (size_t j = 0; j < SPAN; j++) {
      r[j] = factor * values[j] / (1 + growth * r[j] * r[j]);
    }
  }
}

static void add_radial(const slope_job *job, const double *point, size_t from, size_t width,
                       const double *values, double *gradient) {
  const kernel *const k = job->k;
  double slopes[SPAN];
  if (k->family == KERNEL_ENERGY) {
    memcpy(slopes, values, sizeof slopes);
  } else {
    kernel distance = *k;
    distance.family = KERNEL_ENERGY;
    simd->block(&distance, &point, 1, 1, job->rows.f64 + from * k->dims, SPAN, slopes);
  }
  radial_slopes(k, values, slopes);
  const double total = simd->dot(slopes, job->ones, width);
  for (size_t d = 0; d < k->dims - k->coded; d++) {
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
  kernel line = *job->k;
  line.dims = 1;
  double slopes[SPAN];
  for (size_t d = 0; d < job->k->dims; d++) {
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
    points[i] = job->points + (first + i) * k->dims;
  }
  double block[BLOCK_ROWS * SPAN];
  for (size_t from = 0; from < k->rows; from += SPAN) {
    const size_t width = min_size(SPAN, k->rows - from);
    simd->block(k, points, 1, height, job->rows.f64 + from * k->dims, SPAN, block);
    for (size_t i = 0; i < height; i++) {
      const double *const values = block + i * SPAN;
      double *const gradient = job->gradients + (first + i) * k->dims;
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
  const size_t stride = ceil_div(k->rows, SPAN) * SPAN;
  int *const rows = ALLOCATE(rt, int, stride);
  double *const columns = ALLOCATE(rt, double, stride * k->dims);
  double *const ones = ALLOCATE(rt, double, SPAN);
  for (size_t j = 0; j < stride; j++) {
    rows[j] = (int)min_size(j, k->rows - 1);
    ones[j % SPAN] = 1;
    for (size_t d = 0; d < k->dims; d++) {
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
    job.points = points + first * k->dims;
    job.values = values + first;
    job.gradients = gradients + first * k->dims;
    const double work = 3 * (double)(job.count * stride) * kernel_work(k);
    parallel_for(rt, ceil_div(job.count, BLOCK_ROWS), work, slope_task, &job);
  }
  for (size_t i = 0; i < count; i++) {
    values[i] /= (double)k->rows;
    for (size_t d = 0; d < k->dims; d++) {
      gradients[i * k->dims + d] /= (double)k->rows;
    }
  }
}
