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

enum { MOST_DOUBLE_ROWS = 200 };

/* A batch is the rows of `a` between two polls, and a task is one of its groups. */
typedef struct {
  const kernel *k;
  const grouping *a, *b;
  panel columns;
  size_t from, to;
  double *out;
} batch;

/* Adds the sums down the columns from `from` on, over the rows of `a` from `first` to `end`. */
static size_t add_columns(const batch *w, size_t first, size_t end, size_t from, double *sum) {
  static const double ones[BLOCK_ROWS] = {1, 1, 1, 1};
  ALIGNED double values[BLOCK_ROWS][SPAN];
  const double *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  size_t columns = 0;
  for (size_t i = first; i < end; i += BLOCK_ROWS) {
    const size_t height = min_size(BLOCK_ROWS, end - i);
    columns = kernel_block(w->k, w->a->rows + i, height, &w->columns, from, (double *)values);
    simd->combine(sum, rows, ones, height, columns);
  }
  return columns;
}

/* The same where the rows are slots of the panel. */
static size_t add_columns_f32(const batch *w, size_t first, size_t end, size_t from, double *sum) {
  static const float ones[BLOCK_ROWS] = {1, 1, 1, 1};
  ALIGNED float values[BLOCK_ROWS][SPAN];
  ALIGNED float sum_f32[SPAN] = {0};
  const float *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  size_t columns = 0;
  for (size_t i = first; i < end; i += BLOCK_ROWS) {
    const int slots[BLOCK_ROWS] = {(int)i, (int)i + 1, (int)i + 2, (int)i + 3};
    const size_t height = min_size(BLOCK_ROWS, end - i);
    columns = kernel_block_f32(w->k, slots, height, &w->columns, from, (float *)values);
    simd->combine_f32(sum_f32, rows, ones, height, columns);
  }
  for (size_t j = 0; j < SPAN; j++) {
    sum[j] += sum_f32[j];
  }
  return columns;
}

static void add_group(void *job, size_t index, size_t thread) {
  (void)thread;
  const batch *const w = job;
  const size_t group = w->a->owner[w->from] + index;
  const size_t end = min_size(w->to, w->a->first[group + 1]);
  double *const out = w->out + group * w->b->count;
  const size_t start = w->a == w->b ? w->a->first[group] / TILE * TILE : 0;
  for (size_t from = start; from < w->columns.count; from += SPAN) {
    ALIGNED double sum[SPAN] = {0};
    size_t columns = 0;
    for (size_t i = max_size(w->from, w->a->first[group]); i < end; i += TILE) {
      const size_t last = min_size(i + TILE, end);
      columns = (w->columns.f32 ? add_columns_f32 : add_columns)(w, i, last, from, sum);
    }
    for (size_t j = 0; j < columns; j++) {
      out[w->b->owner[from + j]] += sum[j];
    }
  }
}

static void add_sums(const runtime *rt, batch w) {
  const grouping *const a = w.a;
  const size_t rows = a->first[a->count];
  const double row_work = (double)w.columns.count * kernel_work(w.k);
  for (; w.from < rows; w.from = w.to) {
    w.to = min_size(rows, w.from + TILE + (size_t)(3e7 / row_work));
    parallel_for(rt, a->owner[w.to - 1] - a->owner[w.from] + 1, (double)(w.to - w.from) * row_work,
                 add_group, &w);
  }
  for (size_t g = 0; a == w.b && g < a->count; g++) {
    for (size_t h = 0; h < g; h++) {
      w.out[h + g * a->count] = w.out[g + h * a->count];
    }
  }
}

void group_sums(const runtime *rt, const kernel *k, const grouping *a, const grouping *b,
                double *out) {
  const panel columns = panel_of(rt, k, b->rows, b->first[b->count]);
  add_sums(rt, (batch){.k = k, .a = a, .b = b, .columns = columns, .out = out});
}

void search_group_sums(const runtime *rt, const kernel *k, const grouping *a, double *out) {
  const size_t rows = a->first[a->count];
  if (rows <= MOST_DOUBLE_ROWS || k->x.sparse || k->lookup) {
    group_sums(rt, k, a, a, out);
    return;
  }
  panel columns = panel_create(rt, k, rows, F32);
  panel_fill(&columns, k, a->rows, rows);
  add_sums(rt, (batch){.k = k, .a = a, .b = a, .columns = columns, .out = out});
}
