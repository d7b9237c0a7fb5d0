#include "data/columns.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { CHUNK = 256, CHUNKS_PER_POLL = 4096, MAX_EXPONENT = 1000 };
enum { VALUES_PER_POLL = CHUNK * CHUNKS_PER_POLL };

/* Fewer than TAIL distinct values at each end can be far: by GAP times the range of the rest. */
enum { TAIL = 11, GAP = 20 };

/* Up to CHUNK values from row `from` on: in place if they are doubles, else in `buffer`. */
static const double *read_chunk(const column *c, size_t from, size_t count, double *buffer) {
  from += c->first;
  if (c->type == STORED_DOUBLE) {
    return (const double *)c->data + from;
  }
  for (size_t i = 0; i < count; i++) {
    if (c->type == STORED_INT) {
      const int value = ((const int *)c->data)[from + i];
      buffer[i] = value == INT_MIN ? (double)NAN : c->lookup ? c->lookup[value - 1] : value;
    } else {
      int64_t value;
      memcpy(&value, (const double *)c->data + from + i, sizeof value);
      buffer[i] = value == INT64_MIN ? (double)NAN : (double)value;
    }
  }
  return buffer;
}

static void poll_sometimes(const runtime *rt, size_t chunk) {
  if (chunk % CHUNKS_PER_POLL == 0) {
    runtime_poll(rt, VALUES_PER_POLL);
  }
}

/* A power of two, so an exact factor, that brings the larger of a and b near 1. */
static double shrinkage(double a, double b) {
  int exponent;
  frexp(fmax(fabs(a), fabs(b)), &exponent);
  return ldexp(1, exponent < -MAX_EXPONENT  ? MAX_EXPONENT
                  : exponent > MAX_EXPONENT ? -MAX_EXPONENT
                                            : -exponent);
}

/* A fixed number in [0, 1) for each row, with no linear relation between rows. */
static double row_noise(size_t row) {
  uint64_t bits = ((uint64_t)row + 1) * UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93);
  return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/* The TAIL smallest distinct values of x and of -x, in increasing order, or infinity. */
typedef struct {
  double low[TAIL], negated_high[TAIL];
} tails;

/* `x` is below the last of them. Its place is counted, as a search would mispredict its branches.
 */
static void keep_smallest(double *smallest, double x) {
  size_t place = 0;
#pragma GCC unroll 16
  for (size_t k = 0; k + 1 < TAIL; k++) {
    place += smallest[k] < x;
  }
  if (smallest[place] != x) {
    memmove(smallest + place + 1, smallest + place, (TAIL - 1 - place) * sizeof x);
    smallest[place] = x;
  }
}

/* Fills in counts, masses and the range, and returns the tails of the rows that carry weight. */
static tails survey(const runtime *rt, const column *c, const double *weights, size_t rows,
                    moments *m) {
  tails t;
  for (size_t k = 0; k < TAIL; k++) {
    t.low[k] = t.negated_high[k] = INFINITY;
  }
  double buffer[CHUNK];
  moments s = {.low = INFINITY, .high = -INFINITY};
  for (size_t from = 0; from < rows && s.infinite_row == 0; from += CHUNK) {
    poll_sometimes(rt, from / CHUNK);
    const size_t count = min_size(CHUNK, rows - from);
    const double *const x = read_chunk(c, from, count, buffer);
    for (size_t i = 0; i < count; i++) {
      const double weight = weights ? weights[from + i] : 1;
      if (isnan(x[i])) {
        s.holes++;
        s.gap_mass += weight;
        s.signature += sqrt(row_noise(from + i));
        continue;
      }
      if (isinf(x[i])) {
        s.infinite_row = (double)(from + i + 1);
        break;
      }
      s.low = x[i] < s.low ? x[i] : s.low;
      s.high = x[i] > s.high ? x[i] : s.high;
      if (weight > 0) {
        if (x[i] < t.low[TAIL - 1]) {
          keep_smallest(t.low, x[i]);
        }
        if (-x[i] < t.negated_high[TAIL - 1]) {
          keep_smallest(t.negated_high, -x[i]);
        }
        s.mass += weight;
        s.count++;
      }
    }
  }
  *m = s;
  return t;
}

/* The widest range that leaves out some of the tails, all of them far from it. */
static void find_inner(const tails *t, moments *m) {
  for (size_t i = 0; i < TAIL; i++) {
    for (size_t j = i == 0; j < TAIL; j++) {
      const double low = t->low[i], high = -t->negated_high[j];
      const double below = i > 0 ? low - t->low[i - 1] : (double)INFINITY;
      const double above = j > 0 ? -t->negated_high[j - 1] - high : (double)INFINITY;
      if (low < high && fmin(below, above) > GAP * (high - low)) {
        m->inner_low = low;
        m->inner_high = high;
        return;
      }
    }
  }
}

typedef struct {
  double linear, square, noisy;
} sums;

/* Sums of x * factor - shift: weighted, weighted and squared, and times each row's noise. It is
 * inlined, so that a caller pays only for the sums that it uses. */
static inline __attribute__((always_inline)) sums deviations(const runtime *rt, const column *c,
                                                             const double *weights, size_t rows,
                                                             double factor, double shift) {
  sums total = {0, 0, 0};
  double buffer[CHUNK];
  for (size_t from = 0; from < rows; from += CHUNK) {
    poll_sometimes(rt, from / CHUNK + 1);
    const size_t count = min_size(CHUNK, rows - from);
    const double *const x = read_chunk(c, from, count, buffer);
    sums part = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
      if (!isnan(x[i])) {
        const double weight = weights ? weights[from + i] : 1, d = x[i] * factor - shift;
        part.linear += weight > 0 ? weight * d : 0;
        part.square += weight > 0 ? weight * d * d : 0;
        part.noisy += row_noise(from + i) * d;
      }
    }
    total =
        (sums){total.linear + part.linear, total.square + part.square, total.noisy + part.noisy};
  }
  return total;
}

moments column_moments(const runtime *rt, const column *c, const double *weights, size_t rows) {
  moments m = {0};
  const tails t = survey(rt, c, weights, rows, &m);
  if (m.infinite_row > 0 || m.count == 0) {
    return m;
  }
  find_inner(&t, &m);
  const double factor = shrinkage(t.low[0], t.negated_high[0]), low = t.low[0] * factor;
  const double guess = low + deviations(rt, c, weights, rows, factor, low).linear / m.mass;
  const sums s = deviations(rt, c, weights, rows, factor, guess);
  const double error = s.linear / m.mass, spread = sqrt(fmax(0, s.square / m.mass - error * error));
  m.centre = (guess + error) / factor;
  m.spread = spread / factor;
  m.signature += spread > 0 ? s.noisy / spread : s.noisy;
  return m;
}

typedef struct {
  const column *columns;
  const double *weights;
  size_t rows;
  moments *out;
} column_batch;

static void moments_task(void *job, size_t index, size_t thread) {
  (void)thread;
  const column_batch *const b = job;
  const runtime alone = runtime_in_task();
  b->out[index] = column_moments(&alone, b->columns + index, b->weights, b->rows);
}

void table_moments(const runtime *rt, const column *columns, size_t count, const double *weights,
                   size_t rows, moments *out) {
  /* A task cannot poll, so very long columns stay on this thread. */
  if (rows > (size_t)16 * VALUES_PER_POLL) {
    for (size_t j = 0; j < count; j++) {
      out[j] = column_moments(rt, columns + j, weights, rows);
    }
    return;
  }
  const size_t batch = rt->threads * (1 + VALUES_PER_POLL / (rows + 1));
  for (size_t first = 0; first < count; first += batch) {
    const size_t tasks = min_size(batch, count - first);
    column_batch b = {columns + first, weights, rows, out + first};
    parallel_for(rt, tasks, 2 * (double)(tasks * rows), moments_task, &b);
  }
}

typedef struct {
  const coordinate *coordinates;
  size_t dims, rows;
  size_t first, chunk; /* the first row of task 0, and the rows of each task */
  double *points;
} encoding;

static void encode_values(coordinate c, size_t from, size_t count, double *out) {
  const double *const x = read_chunk(&c.source, from, count, out);
  const double factor = shrinkage(c.centre, c.spread);
  const double centre = c.centre * factor, spread = c.spread * factor;
  for (size_t i = 0; i < count; i++) {
    const double value = isnan(x[i]) ? c.fill : c.marker && !c.source.lookup ? 0 : x[i];
    out[i] = (value * factor - centre) / spread;
  }
}

static void encode_chunk(void *job, size_t index, size_t thread) {
  (void)thread;
  const encoding e = *(const encoding *)job;
  const size_t from = e.first + index * e.chunk;
  const size_t count = min_size(e.chunk, e.rows - from);
  /* Coordinates that share a cache line are written together. */
  enum { LINE = 8 };
  double values[LINE][CHUNK];
  for (size_t first = 0; first < e.dims; first += LINE) {
    const size_t width = min_size(LINE, e.dims - first);
    for (size_t d = 0; d < width; d++) {
      encode_values(e.coordinates[first + d], from, count, values[d]);
    }
    for (size_t i = 0; i < count; i++) {
      double *const point = e.points + (from + i) * e.dims + first;
      for (size_t d = 0; d < width; d++) {
        point[d] = values[d][i];
      }
    }
  }
}

void encode_rows(const runtime *rt, const coordinate *coordinates, size_t dims, size_t rows,
                 double *points) {
  /* A chunk of wide rows is shorter, so that it stays in cache while its columns are written. */
  encoding e = {coordinates, dims, rows, 0, dims > 64 ? CHUNK / 4 : CHUNK, points};
  const size_t batch = rt->threads * (1 + VALUES_PER_POLL / (e.chunk * dims + 1));
  for (; e.first < rows; e.first += batch * e.chunk) {
    const size_t count = min_size(batch * e.chunk, rows - e.first);
    parallel_for(rt, ceil_div(count, e.chunk), (double)(count * dims), encode_chunk, &e);
  }
}

void to_unit_length(double *values, size_t count) {
  double largest = 0;
  for (size_t i = 0; i < count; i++) {
    largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
  }
  const double factor = shrinkage(largest, 0);
  double squared = 0;
  for (size_t i = 0; i < count; i++) {
    values[i] *= factor;
    squared += values[i] * values[i];
  }
  const double length = sqrt(squared);
  for (size_t i = 0; length > 0 && i < count; i++) {
    values[i] /= length;
  }
}
