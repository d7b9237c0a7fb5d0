#include "search/working_set.h"

#include <string.h>

working_set working_set_create(const runtime *rt, const kernel *k, const capacity *most) {
  return (working_set){.part = subset_create(rt, k, most),
                       .gram =
                           ALLOCATE(rt, float, whole_tiles(most->candidates) * most->candidates),
                       .computed = ALLOCATE(rt, bool, most->candidates)};
}

void working_set_load(working_set *w, const subset *whole, const int *slots, size_t count,
                      size_t size, int *rows) {
  subset *const s = &w->part;
  for (size_t i = 0; i < count; i++) {
    rows[i] = whole->points.rows[slots[i]];
    s->cost[i] = whole->cost[slots[i]];
    s->diagonal[i] = whole->diagonal[slots[i]];
  }
  subset_reset(s, rows, count);
  for (s->size = 0; s->size < size; s->size++) {
    s->members[s->size] = (int)s->size;
    s->barred[s->size] = BARRED_F32;
  }
  memset(w->computed, 0, count * sizeof(bool));
}

/* Slots that lie together are rivals of one member, and likely to be needed too. */
static void compute_rows(working_set *w, size_t first) {
  const panel *const points = &w->part.points;
  const int slots[BLOCK_ROWS] = {(int)first, (int)first + 1, (int)first + 2, (int)first + 3};
  ALIGNED float values[BLOCK_ROWS * SPAN];
  for (size_t from = 0; from < points->count; from += SPAN) {
    const size_t columns = kernel_block_f32(w->part.k, slots, BLOCK_ROWS, points, from, values);
    for (size_t i = 0; i < BLOCK_ROWS; i++) {
      memcpy(w->gram + (first + i) * whole_tiles(points->count) + from, values + i * SPAN,
             whole_tiles(columns) * sizeof(float));
      w->computed[first + i] = true;
    }
  }
}

const float *working_set_row(working_set *w, size_t slot) {
  const panel *const points = &w->part.points;
  float *const row = w->gram + slot * whole_tiles(points->count);
  if (w->computed[slot]) {
    return row;
  }
  const size_t first = slot - slot % BLOCK_ROWS;
  if (has_wide_rows(w->part.k) && !has_column_terms(w->part.k) &&
      first + BLOCK_ROWS <= points->count) {
    compute_rows(w, first);
  } else {
    kernel_row_f32(w->part.k, (int)slot, points, row);
    w->computed[slot] = true;
  }
  return row;
}

void working_set_swap(working_set *w, size_t position, size_t slot) {
  static const float signs[] = {1, -1};
  subset *const s = &w->part;
  const size_t leaving = (size_t)s->members[position];
  const float *const rows[] = {working_set_row(w, slot), working_set_row(w, leaving)};
  s->value += (double)((s->cost[slot] - rows[1][slot]) - subset_level(s, leaving));
  simd->combine_f32(s->cost, rows, signs, 2, whole_tiles(s->points.count));
  s->barred[leaving] = 0;
  s->barred[slot] = BARRED_F32;
  s->members[position] = (int)slot;
}
