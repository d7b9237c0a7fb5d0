#include "weights/ldl.h"

#include "simd/simd.h"

#include <string.h>

static double *column_of(const ldl *f, size_t j) {
  return f->lower + j * f->stride;
}

void ldl_reserve(const runtime *rt, ldl *f, size_t room) {
  const ldl old = *f;
  f->room = room;
  f->stride = 8 * (ceil_div(room, 8) | 1U); /* an odd count of cache lines spreads over the cache */
  f->lower = ALLOCATE(rt, double, room * f->stride);
  for (size_t j = 0; j < f->size; j++) {
    memcpy(column_of(f, j) + j, column_of(&old, j) + j, (f->size - j) * sizeof(double));
  }
}

static void forward(const ldl *f, double *values) {
  for (size_t first = 0; first < f->size; first += BLOCK_ROWS) {
    const size_t end = min_size(first + BLOCK_ROWS, f->size);
    const double *below[BLOCK_ROWS];
    double factors[BLOCK_ROWS];
    for (size_t j = first; j < end; j++) {
      const double *const column = column_of(f, j);
      for (size_t i = j + 1; i < end; i++) {
        values[i] -= values[j] * column[i];
      }
      below[j - first] = column + end;
      factors[j - first] = -values[j];
    }
    simd->combine(values + end, below, factors, end - first, f->size - end);
  }
}

void ldl_backward(const ldl *f, double *values) {
  for (size_t j = f->size; j-- > 0;) {
    values[j] -= simd->dot(column_of(f, j) + j + 1, values + j + 1, f->size - j - 1);
  }
}

double ldl_border(const ldl *f, double *row, double diagonal) {
  forward(f, row);
  for (size_t j = 0; j < f->size; j++) {
    const double entry = row[j] / column_of(f, j)[j];
    diagonal -= entry * row[j];
    row[j] = entry;
  }
  return diagonal;
}

void ldl_solve(const ldl *f, double *values) {
  ldl_border(f, values, 0);
  ldl_backward(f, values);
}

void ldl_append(ldl *f, const double *row, double pivot) {
  for (size_t j = 0; j < f->size; j++) {
    column_of(f, j)[f->size] = row[j];
  }
  column_of(f, f->size)[f->size] = pivot;
  f->size++;
}

/* What the variable's column explained returns to the later rows, as an update of rank one. */
void ldl_remove(ldl *f, size_t index, bool balancing, double *scratch) {
  const size_t size = f->size--;
  double weight = column_of(f, index)[index];
  for (size_t i = index + 1; i < size; i++) {
    scratch[i] = column_of(f, index)[i] - balancing;
  }
  for (size_t j = 0; j < index; j++) {
    double *const gap = column_of(f, j) + index;
    memmove(gap, gap + 1, (size - index - 1) * sizeof(double));
  }
  for (size_t j = index + 1; j < size; j++) {
    const double *const old = column_of(f, j) + j;
    double *const moved = column_of(f, j - 1) + j - 1;
    const size_t below = size - j - 1;
    moved[0] = old[0] + weight * scratch[j] * scratch[j];
    add_scaled(scratch + j + 1, -scratch[j], old + 1, below);
    memcpy(moved + 1, old + 1, below * sizeof(double));
    add_scaled(moved + 1, scratch[j] * weight / moved[0], scratch + j + 1, below);
    weight *= old[0] / moved[0];
  }
}
