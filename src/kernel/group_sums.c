#include "kernel/group_sums.h"

grouping grouping_of(const runtime *rt, const int *rows, size_t count, const int *group) {
  size_t *const first = ZEROS(rt, size_t, count + 1);
  size_t *const owner = ALLOCATE(rt, size_t, count);
  size_t groups = 0;
  for (size_t i = 0; i < count; i++) {
    groups += i == 0 || !group || group[rows[i]] != group[rows[i - 1]];
    first[groups] = i + 1;
    owner[i] = groups - 1;
  }
  return (grouping){groups, rows, first, owner};
}

/* A batch is the rows of `a` between two polls, and a task is one of its groups. */
typedef struct {
  const kernel *k;
  const grouping *a, *b;
  panel columns;
  size_t from, to;
  double *out;
} batch;

static void add_group(void *job, size_t index, size_t thread) {
  (void)thread;
  static const double ones[BLOCK_ROWS] = {1, 1, 1, 1};
  const batch *const w = job;
  const size_t group = w->a->owner[w->from] + index;
  const size_t end = min_size(w->to, w->a->first[group + 1]);
  double *const out = w->out + group * w->b->count;
  double values[BLOCK_ROWS][SPAN];
  const double *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  const size_t start = w->a == w->b ? w->a->first[group] / TILE * TILE : 0;
  for (size_t from = start; from < w->columns.count; from += SPAN) {
    double sum[SPAN] = {0};
    size_t columns = 0;
    for (size_t i = max_size(w->from, w->a->first[group]); i < end; i += BLOCK_ROWS) {
      const size_t height = min_size(BLOCK_ROWS, end - i);
      columns = kernel_block(w->k, w->a->rows + i, height, &w->columns, from, (double *)values);
      simd->combine(sum, rows, ones, height, columns);
    }
    for (size_t j = 0; j < columns; j++) {
      out[w->b->owner[from + j]] += sum[j];
    }
  }
}

void group_sums(const runtime *rt, const kernel *k, const grouping *a, const grouping *b,
                double *out) {
  const size_t rows = a->first[a->count];
  const size_t columns = b->first[b->count];
  batch w = {.k = k, .a = a, .b = b, .columns = panel_of(rt, k, b->rows, columns), .out = out};
  const double row_work = (double)columns * kernel_work(k);
  for (; w.from < rows; w.from = w.to) {
    w.to = min_size(rows, w.from + TILE + (size_t)(3e7 / row_work));
    parallel_for(rt, a->owner[w.to - 1] - a->owner[w.from] + 1, (double)(w.to - w.from) * row_work,
                 add_group, &w);
  }
  for (size_t g = 0; a == b && g < a->count; g++) {
    for (size_t h = 0; h < g; h++) {
      out[h + g * a->count] = out[g + h * a->count];
    }
  }
}
