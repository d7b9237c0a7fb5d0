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

const float *working_set_row(working_set *w, size_t slot) {
  const panel *const points = &w->part.points;
  float *const row = w->gram + slot * whole_tiles(points->count);
  const int own = (int)slot;
  for (size_t from = 0; !w->computed[slot] && from < points->count; from += SPAN) {
    kernel_block_f32(w->part.k, &own, 1, points, from, row + from);
  }
  w->computed[slot] = true;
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
