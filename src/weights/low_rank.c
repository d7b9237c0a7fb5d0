#include "weights/low_rank.h"

#include "base/rng.h"

#include <math.h>
#include <string.h>

enum { MAX_ENTRIES = 1 << 25, STRIPE = 512, GATHERED = 32, LINE = 8 };

static size_t whole_lines(size_t count) {
  return ceil_div(count, LINE) * LINE;
}

/* An odd count of cache lines spreads the columns over the cache. */
static size_t column_stride(size_t size) {
  return LINE * (ceil_div(size, LINE) | 1U);
}

low_rank_metric metric_create(const runtime *rt, size_t capacity, size_t wanted, size_t extra) {
  const size_t rank = min_size(capacity, wanted + extra);
  const size_t stride = column_stride(capacity);
  const size_t room = max_size(stride, min_size(stride * rank, MAX_ENTRIES + stride * extra));
  const size_t width = whole_lines(rank);
  low_rank_metric m = {.room = room,
                       .width = width,
                       .factor = ALLOCATE(rt, double, room),
                       .columns = ALLOCATE(rt, const double *, rank),
                       .free = ALLOCATE(rt, bool, capacity),
                       .gram = ALLOCATE(rt, double, rank *width),
                       .gathered = ZEROS(rt, double, GATHERED *width),
                       .sum = ALLOCATE(rt, double, rank),
                       .prox = prox_create(rt, capacity),
                       .point = ALLOCATE(rt, double, capacity),
                       .column = ALLOCATE(rt, double, capacity),
                       .change = ALLOCATE(rt, double, capacity),
                       .trial = ALLOCATE(rt, double, capacity),
                       .dual = ALLOCATE(rt, double, rank),
                       .image = ALLOCATE(rt, double, rank),
                       .direction = ALLOCATE(rt, double, rank),
                       .along_ball = ALLOCATE(rt, double, rank)};
  ldl_reserve(rt, &m.hessian, rank);
  return m;
}

typedef struct {
  const low_rank_metric *m;
  const double *vector;
  double *out;
} factor_product;

/* A product with a factor that the second-level cache holds is not worth a second thread. */
static double product_work(const low_rank_metric *m) {
  return (m->size * m->rank < (1U << 17U) ? 0.1 : 0.2) * (double)(m->size * m->rank);
}

static void multiply_stripe(void *data, size_t stripe, size_t thread) {
  (void)thread;
  const factor_product *const p = data;
  const size_t from = stripe * STRIPE;
  const size_t length = min_size(STRIPE, p->m->size - from);
  memset(p->out + from, 0, length * sizeof(double));
  for (size_t first = 0; first < p->m->rank; first += GATHERED) {
    const size_t count = min_size(GATHERED, p->m->rank - first);
    const double *parts[GATHERED];
    for (size_t j = 0; j < count; j++) {
      parts[j] = p->m->columns[first + j] + from;
    }
    simd->combine(p->out + from, parts, p->vector + first, count, length);
  }
}

/* out = L vector. */
static void multiply(const runtime *rt, const low_rank_metric *m, const double *vector,
                     double *out) {
  parallel_for(rt, ceil_div(m->size, STRIPE), product_work(m), multiply_stripe,
               &(factor_product){m, vector, out});
}

static void multiply_column(void *data, size_t j, size_t thread) {
  (void)thread;
  const factor_product *const p = data;
  p->out[j] = simd->dot(p->m->columns[j], p->vector, p->m->size);
}

/* out = L' values. */
static void multiply_transposed(const runtime *rt, const low_rank_metric *m, const double *values,
                                double *out) {
  parallel_for(rt, m->rank, product_work(m), multiply_column, &(factor_product){m, values, out});
}

static void copy_row(const low_rank_metric *m, size_t i, double *out) {
  for (size_t j = 0; j < m->rank; j++) {
    out[j] = m->columns[j][i];
  }
}

static void load_column(const runtime *rt, const weight_gradient *g, size_t slot, double *out) {
  memset(out, 0, g->size * sizeof(double));
  add_columns(rt, g, &(measure){&(int){(int)slot}, NULL, 1, 1}, out);
}

/* Cholesky with pivots drawn in proportion to the residual diagonal (Chen, Epperly, Tropp and
 * Webber, 2022). On sums of zero, K equals k(x, y) - k(x, a) - k(a, y) + k(a, a) for any row a,
 * and that is positive semi-definite for the energy kernel too. */
void metric_factor(const runtime *rt, low_rank_metric *m, const weight_gradient *g,
                   const double *kernel_diagonal, size_t wanted) {
  const size_t size = m->size = g->size;
  double *const to_anchor = m->point;
  double *const diagonal = m->trial;
  double *const column = m->column;
  load_column(rt, g, 0, to_anchor);
  m->trace = 0;
  for (size_t i = 0; i < size; i++) {
    diagonal[i] = fmax(0, kernel_diagonal[i] - 2 * to_anchor[i] + to_anchor[0]);
    m->trace += diagonal[i];
    m->free[i] = false;
  }
  const double negligible = 1e-13 * (m->trace + fabs(to_anchor[0]) * (double)size);
  const size_t stride = column_stride(size);
  const size_t most = min_size(min_size(size, m->room / stride), wanted);
  rng stream = {1};
  for (m->rank = 0; m->rank < most && m->trace > negligible; m->rank++) {
    size_t pivot = 0;
    double left = rng_uniform(&stream) * m->trace - diagonal[0];
    while (left > 0 && pivot + 1 < size) {
      left -= diagonal[++pivot];
    }
    load_column(rt, g, pivot, column);
    copy_row(m, pivot, m->direction);
    multiply(rt, m, m->direction, m->change);
    const double scale = diagonal[pivot] > 0 ? 1 / sqrt(diagonal[pivot]) : 0;
    const double offset = to_anchor[0] - to_anchor[pivot];
    double *const entries = m->factor + m->rank * stride;
    double trace = 0;
    for (size_t i = 0; i < size; i++) {
      entries[i] = scale * (column[i] - to_anchor[i] + offset - m->change[i]);
      double rest = diagonal[i] - entries[i] * entries[i];
      if (rest < 0) { /* by rounding, or as the kernel is indefinite */
        entries[i] = copysign(sqrt(diagonal[i]), entries[i]);
        rest = 0;
      }
      diagonal[i] = rest;
      trace += rest;
    }
    m->trace = trace;
    m->columns[m->rank] = entries;
  }
  memset(m->gram, 0, m->rank * m->width * sizeof(double));
  memset(m->sum, 0, m->rank * sizeof(double));
}

/* Brings the sums of L_i and L_i L_i' over the free rows up to date. Returns their number. */
static size_t update_free_rows(const runtime *rt, low_rank_metric *m, const double *weights,
                               double cap) {
  const double *rows[GATHERED];
  double signs[GATHERED];
  double factors[GATHERED];
  size_t free = 0;
  for (size_t i = 0; i < m->size;) {
    size_t count = 0;
    for (; count < GATHERED && i < m->size; i++) {
      const bool is_free = (weights[i] > 0) & (weights[i] < cap);
      if (is_free != m->free[i]) {
        copy_row(m, i, m->gathered + count * m->width);
        rows[count] = m->gathered + count * m->width;
        signs[count++] = is_free ? 1 : -1;
      }
      m->free[i] = is_free;
      free += is_free;
    }
    simd->combine(m->sum, rows, signs, count, m->rank);
    for (size_t j = 0; count > 0 && j < m->rank; j++) {
      for (size_t c = 0; c < count; c++) {
        factors[c] = signs[c] * rows[c][j];
      }
      simd->combine(m->gram + j * m->width, rows, factors, count, whole_lines(j + 1));
    }
    runtime_poll(rt, 0.05 * (double)(count * m->rank * m->rank));
  }
  return free;
}

/* The Hessian of the dual is I + L' J L / delta. The projection's Jacobian J is `shrink` times the
 * projector on the changes of free weights that keep their sum and, on the ball, their norm. */
static void factor_hessian(const runtime *rt, low_rank_metric *m, const simplex *set, double delta,
                           const double *weights) {
  const double free = fmax(1, (double)update_free_rows(rt, m, weights, set->cap));
  double spread = 1e-300;
  memset(m->along_ball, 0, m->rank * sizeof(double));
  if (m->prox.shrink < 1) {
    double mean = 0;
    for (size_t i = 0; i < m->size; i++) {
      mean += m->free[i] ? weights[i] / free : 0;
    }
    for (size_t i = 0; i < m->size; i++) {
      m->trial[i] = m->free[i] ? weights[i] - mean : 0;
    }
    multiply_transposed(rt, m, m->trial, m->along_ball);
    spread += simd->dot(m->trial, m->trial, m->size);
  }
  const double gain = m->prox.shrink / delta;
  double *const row = m->direction;
  m->hessian.size = 0;
  for (size_t j = 0; j < m->rank; j++) {
    const double mean = m->sum[j] / free;
    const double along = m->along_ball[j] / spread;
    for (size_t i = 0; i <= j; i++) {
      row[i] = gain * (m->gram[j * m->width + i] - m->sum[i] * mean - m->along_ball[i] * along);
    }
    ldl_append(&m->hessian, row, fmax(1, ldl_border(&m->hessian, row, 1 + row[j])));
  }
}

/* Moves the dual along its direction, to where its derivative is near 0. That derivative rises
 * from `initial`, and needs no product with L. */
static void search_line(low_rank_metric *m, const simplex *set, double delta, double initial,
                        const double *from, double *to) {
  const double offset = simd->dot(m->dual, m->direction, m->rank);
  const double squared = simd->dot(m->direction, m->direction, m->rank);
  double low = 0;
  double high = 1;
  double length = 1;
  for (size_t trial = 0;; trial++) {
    memcpy(m->trial, m->point, m->size * sizeof(double));
    add_scaled(m->trial, -length / delta, m->change, m->size);
    project_within_ball(m->trial, set, &m->prox, to);
    memcpy(m->column, to, m->size * sizeof(double));
    add_scaled(m->column, -1, from, m->size);
    const double derivative = offset + length * squared - simd->dot(m->change, m->column, m->size);
    if (trial == 30 ||
        (derivative < -0.1 * initial && (trial == 0 || derivative > 0.5 * initial))) {
      break;
    }
    low = derivative < 0 ? length : low;
    high = derivative < 0 ? high : length;
    length = low > 0 ? (low + high) / 2 : high / 4;
  }
  memcpy(m->point, m->trial, m->size * sizeof(double));
  add_scaled(m->dual, length, m->direction, m->rank);
}

/* For a dual z, the minimum is w(z) = the projection of from - (g + L z) / delta. Semismooth Newton
 * solves z = L'(w(z) - from), and every w(z) on the way is feasible. */
size_t metric_step(const runtime *rt, low_rank_metric *m, const simplex *set, double delta,
                   const double *from, const double *gradient, double *to) {
  const double level = simd->dot(from, gradient, m->size);
  for (size_t i = 0; i < m->size; i++) {
    m->point[i] = from[i] - (gradient[i] - level) / delta;
  }
  memset(m->dual, 0, m->rank * sizeof(double));
  project_within_ball(m->point, set, &m->prox, to);
  for (size_t steps = 0;; steps++) {
    memcpy(m->change, to, m->size * sizeof(double));
    add_scaled(m->change, -1, from, m->size);
    multiply_transposed(rt, m, m->change, m->image);
    double error = 0;
    for (size_t j = 0; j < m->rank; j++) {
      error += (m->image[j] - m->dual[j]) * (m->image[j] - m->dual[j]);
    }
    if (steps == MAX_METRIC_STEPS ||
        error <= 1e-3 * delta * simd->dot(m->change, m->change, m->size) + 1e-32) {
      return steps;
    }
    factor_hessian(rt, m, set, delta, to);
    for (size_t j = 0; j < m->rank; j++) {
      m->direction[j] = m->image[j] -= m->dual[j];
    }
    ldl_solve(&m->hessian, m->direction);
    multiply(rt, m, m->direction, m->change);
    search_line(m, set, delta, -simd->dot(m->image, m->direction, m->rank), from, to);
  }
}
