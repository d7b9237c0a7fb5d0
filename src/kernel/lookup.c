#include "kernel/lookup.h"

#include "kernel/kernel.h"

void lookup_square(const void *source, const int *a, size_t a_count, const int *b, size_t b_count,
                   double *out) {
  const stored_kernel *const k = source;
  for (size_t i = 0; i < a_count; i++) {
    const double *const column = k->stored + (size_t)a[i] * k->rows;
    for (size_t j = 0; j < b_count; j++) {
      out[i * SPAN + j] = (column[b[j]] - k->offset) * k->gain;
    }
  }
}

void lookup_triangle(const void *source, const int *a, size_t a_count, const int *b, size_t b_count,
                     double *out) {
  const stored_kernel *const k = source;
  for (size_t i = 0; i < a_count; i++) {
    for (size_t j = 0; j < b_count; j++) {
      const size_t low = min_size((size_t)a[i], (size_t)b[j]);
      const size_t high = max_size((size_t)a[i], (size_t)b[j]);
      const size_t column_start = low * k->rows - low * (low + 1) / 2;
      const double stored = low == high ? 0 : k->stored[column_start + high - low - 1];
      out[i * SPAN + j] = (stored - k->offset) * k->gain;
    }
  }
}
