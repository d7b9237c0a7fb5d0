#include "kernel/products.h"

#include <string.h>

enum { BAND = 256, F32_TERMS = 128 };

/* A band of rows against every span of columns from `from` on; a task is one span. */
typedef struct {
  const kernel *k;
  const panel *at;
  int rows[BAND];
  double weights[BAND];
  size_t height, from;
  const double *column_weights; /* with `row_sums`, for the mirrored half of a self product */
  double *row_sums;
  double *out;
} band;

/* Bands are short enough for an interrupt to be seen in time. */
static size_t band_height(const kernel *k, const panel *at) {
  return (double)at->count * kernel_work(k) < 5e5 ? BAND : TILE;
}

static void run_band(const runtime *rt, band *b, task run) {
  const size_t columns = b->at->count - b->from;
  parallel_for(rt, ceil_div(columns, SPAN), (double)(b->height * columns) * kernel_work(b->k), run,
               b);
}

static size_t span_end(const band *b, size_t span) {
  return min_size(b->from + (span + 1) * SPAN, b->at->count);
}

static void add_span(void *job, size_t span, size_t thread) {
  (void)thread;
  const band *const b = job;
  ALIGNED double values[BLOCK_ROWS][SPAN];
  const double *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  for (size_t from = b->from + span * SPAN; from < span_end(b, span);) {
    const panel strip = panel_strip(b->at, b->k, from, span_end(b, span));
    ALIGNED double sum[SPAN] = {0};
    for (size_t first = 0; first < b->height; first += BLOCK_ROWS) {
      const size_t height = min_size(BLOCK_ROWS, b->height - first);
      kernel_block(b->k, b->rows + first, height, &strip, from, (double *)values);
      simd->combine(sum, rows, b->weights + first, height, strip.count - from);
    }
    add_scaled(b->out + from, 1, sum, strip.count - from);
    from = strip.count;
  }
}

/* The band's own columns meet all of its rows directly, so they are not mirrored. */
static double mirror_weight(const band *b, size_t column) {
  return column < b->from + b->height ? 0 : b->column_weights[column];
}

static void mirror_strip(const band *b, const panel *strip, size_t from, double *row_sums) {
  const size_t columns = strip->count - from;
  ALIGNED double values[BLOCK_ROWS * SPAN] = {0};
  ALIGNED double column_weights[SPAN] = {0};
  ALIGNED double sum[SPAN] = {0};
  for (size_t j = 0; j < columns; j++) {
    column_weights[j] = mirror_weight(b, from + j);
  }
  for (size_t first = 0; first < b->height; first += BLOCK_ROWS) {
    kernel_block(b->k, b->rows + first, min_size(BLOCK_ROWS, b->height - first), strip, from,
                 values);
    simd->block_sums(values, b->weights + first, column_weights, columns, row_sums + first, sum);
  }
  add_scaled(b->out + from, 1, sum, columns);
}

/* Sums in single precision are kept short, or their rounding would drown the values'. */
static void mirror_strip_f32(const band *b, const panel *strip, size_t from, double *row_sums) {
  const size_t columns = strip->count - from;
  ALIGNED float values[BLOCK_ROWS * SPAN] = {0};
  ALIGNED float column_weights[SPAN] = {0};
  ALIGNED float sum[SPAN] = {0};
  for (size_t j = 0; j < columns; j++) {
    column_weights[j] = (float)mirror_weight(b, from + j);
  }
  for (size_t first = 0; first < b->height; first += BLOCK_ROWS) {
    const size_t height = min_size(BLOCK_ROWS, b->height - first);
    int slots[BLOCK_ROWS];
    float weights[BLOCK_ROWS];
    for (size_t i = 0; i < BLOCK_ROWS; i++) {
      slots[i] = (int)(b->from + first + i);
      weights[i] = (float)b->weights[first + i];
    }
    kernel_block_f32(b->k, slots, height, strip, from, values);
    simd->block_sums_f32(values, weights, column_weights, columns, row_sums + first, sum);
    if ((first + height) % F32_TERMS == 0 || first + height == b->height) {
      simd->add_widened(b->out + from, sum, columns);
      memset(sum, 0, sizeof sum);
    }
  }
}

static void mirror_span(void *job, size_t span, size_t thread) {
  (void)thread;
  const band *const b = job;
  double *const row_sums = memset(b->row_sums + span * BAND, 0, BAND * sizeof(double));
  for (size_t from = b->from + span * SPAN; from < span_end(b, span);) {
    const panel strip = panel_strip(b->at, b->k, from, span_end(b, span));
    (strip.f32 ? mirror_strip_f32 : mirror_strip)(b, &strip, from, row_sums);
    from = strip.count;
  }
}

void add_product(const runtime *rt, const kernel *k, const measure *m, const panel *at,
                 double *out) {
  band b = {.k = k, .at = at, .out = out};
  const size_t height = band_height(k, at);
  for (size_t next = 0; next < m->count;) {
    for (b.height = 0; b.height < height && next < m->count; next++) {
      b.rows[b.height] = measure_row(m, next);
      b.weights[b.height] = measure_weight(m, next);
      b.height += b.weights[b.height] != 0;
    }
    run_band(rt, &b, add_span);
  }
}

/* The band's rows are slots here, and at most F32_TERMS. */
static void add_span_f32(void *job, size_t span, size_t thread) {
  (void)thread;
  const band *const b = job;
  ALIGNED float values[BLOCK_ROWS][SPAN];
  const float *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  float weights[F32_TERMS];
  for (size_t i = 0; i < b->height; i++) {
    weights[i] = (float)b->weights[i];
  }
  for (size_t from = span * SPAN; from < span_end(b, span);) {
    const panel strip = panel_strip(b->at, b->k, from, span_end(b, span));
    ALIGNED float sum[SPAN] = {0};
    for (size_t first = 0; first < b->height; first += BLOCK_ROWS) {
      const size_t height = min_size(BLOCK_ROWS, b->height - first);
      kernel_block_f32(b->k, b->rows + first, height, &strip, from, (float *)values);
      simd->combine_f32(sum, rows, weights + first, height, strip.count - from);
    }
    for (size_t j = from; j < strip.count; j++) {
      b->out[j] += (double)sum[j - from];
    }
    from = strip.count;
  }
}

void add_product_of_rest(const runtime *rt, const kernel *k, const double *weights, size_t count,
                         const panel *at, double *out) {
  band b = {.k = k, .at = at, .out = out};
  const size_t height = min_size(band_height(k, at), F32_TERMS);
  for (size_t first = 0; first < count; first += height) {
    b.height = min_size(height, count - first);
    for (size_t i = 0; i < b.height; i++) {
      b.rows[i] = (int)(at->count + first + i);
      b.weights[i] = weights[first + i];
    }
    run_band(rt, &b, add_span_f32);
  }
}

size_t self_product_scratch(size_t count) {
  return ceil_div(count, SPAN) * BAND;
}

static size_t self_band_height(const kernel *k, const panel *at) {
  /* Columns that straddle two spans of a sparse panel cost both. */
  if (at->sparse && (double)at->count * kernel_work(k) < 2e6) {
    return BAND;
  }
  /* A band's own square is computed twice over, which only a large panel can afford. */
  return at->count < (size_t)32 * BAND ? TILE * (1 + at->count / 1024) : band_height(k, at);
}

void add_self_product(const runtime *rt, const kernel *k, const double *weights, const panel *at,
                      double *scratch, double *out) {
  band b = {.k = k, .at = at, .column_weights = weights, .row_sums = scratch, .out = out};
  const size_t height = self_band_height(k, at);
  for (; b.from < at->count; b.from += height) {
    b.height = min_size(height, at->count - b.from);
    memcpy(b.rows, at->rows + b.from, b.height * sizeof(int));
    memset(b.weights, 0, sizeof b.weights); /* a last block that is short has rows of weight 0 */
    memcpy(b.weights, weights + b.from, b.height * sizeof(double));
    run_band(rt, &b, mirror_span);
    for (size_t span = 0; span < ceil_div(at->count - b.from, SPAN); span++) {
      add_scaled(out + b.from, 1, scratch + span * BAND, b.height);
    }
  }
}

static void store_span(void *job, size_t span, size_t thread) {
  (void)thread;
  const band *const b = job;
  double values[BLOCK_ROWS * SPAN];
  for (size_t first = 0; first < b->height; first += BLOCK_ROWS) {
    const size_t height = min_size(BLOCK_ROWS, b->height - first);
    const size_t columns = kernel_block(b->k, b->rows + first, height, b->at, span * SPAN, values);
    for (size_t i = 0; i < height; i++) {
      memcpy(b->out + (first + i) * b->at->count + span * SPAN, values + i * SPAN,
             columns * sizeof(double));
    }
  }
}

void fill_gram(const runtime *rt, const kernel *k, const int *rows, size_t count, const panel *at,
               double *out) {
  band b = {.k = k, .at = at};
  for (size_t first = 0; first < count; first += TILE) {
    b.height = min_size(TILE, count - first);
    b.out = out + first * at->count;
    memcpy(b.rows, rows + first, b.height * sizeof(int));
    run_band(rt, &b, store_span);
  }
}
