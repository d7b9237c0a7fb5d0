#include "kernel/bearings.h"

#include <math.h>

enum { LEAST_DIMS = 16 };

static double squared_offset(const bearings *b, const double *x, double centre_norm) {
  return fmax(0, simd->dot(x, x, b->dims) - 2 * simd->dot(x, b->centre, b->dims) + centre_norm);
}

static double inverse_length(const bearings *b, const double *x, double centre_norm) {
  return 1 / sqrt(squared_offset(b, x, centre_norm) + b->radius * b->radius);
}

bearings bearings_create(const runtime *rt, const kernel *k, const panel *sample) {
  const size_t dims = numeric_dims(&k->x);
  if (k->family != KERNEL_ENERGY || !k->x.values || dims < LEAST_DIMS || sample->count == 0) {
    return (bearings){.dims = 0};
  }
  bearings b = {dims, ZEROS(rt, double, dims), 0};
  for (size_t i = 0; i < sample->count; i++) {
    add_scaled(b.centre, fraction(1, sample->count), kernel_point(k, sample->rows[i]), dims);
  }
  const double norm = simd->dot(b.centre, b.centre, dims);
  for (size_t i = 0; i < sample->count; i++) {
    b.radius += sqrt(squared_offset(&b, kernel_point(k, sample->rows[i]), norm));
  }
  b.radius /= (double)sample->count;
  /* Rows that are all alike, or all far from the origin, leave their offsets too few digits. */
  b.dims = b.radius > 1e-5 * sqrt(norm) + 1e-100 ? dims : 0;
  return b;
}

void add_bearings(const bearings *b, const kernel *k, const measure *m, double *sums) {
  if (b->dims == 0) {
    return;
  }
  const double norm = simd->dot(b->centre, b->centre, b->dims);
  double total = 0;
  for (size_t i = 0; i < m->count; i++) {
    const double *const x = kernel_point(k, measure_row(m, i));
    const double factor = measure_weight(m, i) * inverse_length(b, x, norm);
    add_scaled(sums, factor, x, b->dims);
    total += factor;
  }
  add_scaled(sums, -total, b->centre, b->dims);
}

void add_bearing_potential(const bearings *b, const kernel *k, const double *sums, const int *rows,
                           size_t count, double *out) {
  if (b->dims == 0) {
    return;
  }
  const double norm = simd->dot(b->centre, b->centre, b->dims);
  const double at_centre = simd->dot(sums, b->centre, b->dims);
  for (size_t i = 0; i < count; i++) {
    const double *const x = kernel_point(k, rows[i]);
    out[i] += sqrt(2) * b->radius * inverse_length(b, x, norm) *
              (simd->dot(sums, x, b->dims) - at_centre);
  }
}
