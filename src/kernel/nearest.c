#include "kernel/nearest.h"

#include "kernel/products.h"

#include <math.h>

typedef struct {
  const kernel *k;
  const panel *among;
  const double *diagonal;
  const int *rows;
  size_t count;
  int *out;
  double *squared; /* has k(x, x) at first */
} nearest_batch;

static void search_rows(void *data, size_t index, size_t thread) {
  (void)thread;
  const nearest_batch *const b = data;
  const size_t first = index * BLOCK_ROWS;
  const size_t height = min_size(BLOCK_ROWS, b->count - first);
  double values[BLOCK_ROWS * SPAN];
  double least[BLOCK_ROWS] = {INFINITY, INFINITY, INFINITY, INFINITY};
  for (size_t from = 0; from < b->among->count; from += SPAN) {
    const size_t columns = kernel_block(b->k, b->rows + first, height, b->among, from, values);
    for (size_t i = 0; i < height; i++) {
      for (size_t j = 0; j < columns; j++) {
        const double distance = b->diagonal[from + j] - 2 * values[i * SPAN + j];
        if (distance < least[i] || from + j == 0) {
          least[i] = distance;
          b->out[first + i] = (int)(from + j);
        }
      }
    }
  }
  for (size_t i = 0; b->squared && i < height; i++) {
    b->squared[first + i] = fmax(0, b->squared[first + i] + least[i]);
  }
}

void nearest_slots(const runtime *rt, const kernel *k, const int *rows, size_t count,
                   const panel *among, int *out, double *squared) {
  double *const diagonal = ALLOCATE(rt, double, among->count);
  panel tile = panel_create(rt, k, BLOCK_ROWS, F64);
  kernel_diagonal(k, among->rows, among->count, &tile, diagonal);
  const double row_work = (double)among->count * (kernel_work(k) + 0.5);
  if (squared) {
    kernel_diagonal(k, rows, count, &tile, squared);
  }
  parallel_for(rt, ceil_div(count, BLOCK_ROWS), (double)count * row_work, search_rows,
               &(nearest_batch){k, among, diagonal, rows, count, out, squared});
}

/* A radial kernel is largest, and the same everywhere, on its diagonal. */
void least_gaps(const runtime *rt, const kernel *k, const panel *p, double *out) {
  double *const gram = ALLOCATE(rt, double, (p->count * p->count));
  fill_gram(rt, k, p->rows, p->count, p, gram);
  double lowest = gram[0];
  for (size_t j = 0; j < p->count; j++) {
    lowest = gram[j] < lowest ? gram[j] : lowest;
  }
  const double copy = gram[0] - 1e-12 * (gram[0] - lowest);
  for (size_t j = 0; j < p->count; j++) {
    out[j] = -INFINITY;
  }
  for (const double *row = gram; row < gram + p->count * p->count; row += p->count) {
    for (size_t j = 0; j < p->count; j++) {
      const double value = row[j] < copy ? row[j] : -(double)INFINITY;
      out[j] = value > out[j] ? value : out[j];
    }
  }
  for (size_t j = 0; j < p->count; j++) {
    out[j] = gram[0] - out[j];
  }
}
