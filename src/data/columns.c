#include "data/columns.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { CHUNK = 256, CHUNKS_PER_POLL = 4096, MAX_EXPONENT = 1000 };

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
    runtime_poll(rt, CHUNK * CHUNKS_PER_POLL);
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

typedef struct {
  double low, high;
} range;

static range widen(range r, double x) {
  return (range){x < r.low ? x : r.low, x > r.high ? x : r.high};
}

/* Fills in counts, masses and the range, and returns the range of the rows that carry weight. */
static range survey(const runtime *rt, const column *c, const double *weights, size_t rows,
                    moments *m) {
  range held = {INFINITY, -INFINITY}, weightless = held;
  double buffer[CHUNK], mass = 0;
  size_t counted = 0;
  for (size_t from = 0; from < rows; from += CHUNK) {
    poll_sometimes(rt, from / CHUNK);
    const size_t count = min_size(CHUNK, rows - from);
    const double *const x = read_chunk(c, from, count, buffer);
    for (size_t i = 0; i < count; i++) {
      const double weight = weights ? weights[from + i] : 1;
      if (isnan(x[i])) {
        m->holes++;
        m->gap_mass += weight;
        m->signature += sqrt(row_noise(from + i));
      } else if (fabs(x[i]) == (double)INFINITY) {
        m->infinite_row = (double)(from + i + 1);
        return held;
      } else if (weight > 0) {
        held = widen(held, x[i]);
        mass += weight;
        counted++;
      } else {
        weightless = widen(weightless, x[i]);
      }
    }
  }
  m->mass = mass;
  m->count = (double)counted;
  m->low = fmin(held.low, weightless.low);
  m->high = fmax(held.high, weightless.high);
  return held;
}

typedef struct {
  double linear, square, noisy;
} sums;

/* Sums of x * factor - shift: weighted, weighted and squared, and times each row's noise. */
static sums deviations(const runtime *rt, const column *c, const double *weights, size_t rows,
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
  const range held = survey(rt, c, weights, rows, &m);
  if (m.infinite_row > 0 || m.count == 0) {
    return m;
  }
  const double factor = shrinkage(held.low, held.high), low = held.low * factor;
  const double guess = low + deviations(rt, c, weights, rows, factor, low).linear / m.mass;
  const sums s = deviations(rt, c, weights, rows, factor, guess);
  const double error = s.linear / m.mass, spread = sqrt(fmax(0, s.square / m.mass - error * error));
  m.centre = (guess + error) / factor;
  m.spread = spread / factor;
  m.signature += spread > 0 ? s.noisy / spread : s.noisy;
  return m;
}

void encode_rows(const runtime *rt, const coordinate *coordinates, size_t dims, size_t rows,
                 double *points) {
  double buffer[CHUNK];
  size_t chunks = 0;
  for (size_t from = 0; from < rows; from += CHUNK) {
    const size_t count = min_size(CHUNK, rows - from);
    for (size_t d = 0; d < dims; d++) {
      poll_sometimes(rt, ++chunks);
      const coordinate c = coordinates[d];
      const double *const x = read_chunk(&c.source, from, count, buffer);
      const double factor = shrinkage(c.centre, c.spread);
      const double centre = c.centre * factor, spread = c.spread * factor;
      for (size_t i = 0; i < count; i++) {
        const double value = isnan(x[i]) ? c.fill : c.marker ? 0 : x[i];
        points[(from + i) * dims + d] = (value * factor - centre) / spread;
      }
    }
  }
}
