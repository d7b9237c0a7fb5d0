#include "kernel/neighbours.h"

#include "kernel/products.h"

/* Ties go to the rows that follow, so that copies do not all choose the same few. */
static void list_nearest(const double *values, size_t rows, size_t row, int *nearest,
                         size_t count) {
  size_t found = 0;
  for (size_t step = 1; step < rows; step++) {
    const size_t other = row + step < rows ? row + step : row + step - rows;
    if (found == count && values[other] <= values[nearest[count - 1]]) {
      continue;
    }
    size_t at = found < count ? found++ : count - 1;
    for (; at > 0 && values[other] > values[nearest[at - 1]]; at--) {
      nearest[at] = nearest[at - 1];
    }
    nearest[at] = (int)other;
  }
}

neighbour_graph find_neighbours(const runtime *rt, const kernel *k, size_t count) {
  const size_t rows = k->x.count;
  const panel all = panel_of(rt, k, NULL, rows);
  double *const values = ALLOCATE(rt, double, rows);
  int *const nearest = ALLOCATE(rt, int, (rows * count));
  const neighbour_graph g = {ZEROS(rt, size_t, rows + 1), ALLOCATE(rt, int, 2 * rows * count)};
  for (size_t row = 0; row < rows; row++) {
    fill_gram(rt, k, &(int){(int)row}, 1, &all, values);
    list_nearest(values, rows, row, nearest + row * count, count);
  }
  for (size_t edge = 0; edge < rows * count; edge++) {
    g.first[edge / count]++;
    g.first[nearest[edge]]++;
  }
  for (size_t row = 0; row < rows; row++) {
    g.first[row + 1] += g.first[row];
  }
  for (size_t edge = 0; edge < rows * count; edge++) {
    g.rows[--g.first[edge / count]] = nearest[edge];
    g.rows[--g.first[nearest[edge]]] = (int)(edge / count);
  }
  return g;
}
