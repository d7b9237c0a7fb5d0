#include "search/subset.h"

#include <string.h>

enum { SEGMENT = 512, SWAPS_AT_ONCE = 64 };

subset subset_create(const runtime *rt, const kernel *k, const capacity *most) {
  const size_t slots = padded(most->candidates);
  return (subset){.k = k,
                  .points = panel_create(rt, k, most->candidates, F32),
                  .members = ALLOCATE(rt, int, most->n_pick),
                  .cost = ZEROS(rt, float, slots),
                  .diagonal = ALLOCATE(rt, float, slots),
                  .barred = ZEROS(rt, float, slots)};
}

void subset_reset(subset *s, const int *rows, size_t count) {
  panel_fill(&s->points, s->k, rows, count);
  memset(s->barred, 0, count * sizeof(float));
  s->value = 0;
}

void subset_load(subset *s, const selection *p, const double *cost, const int *slots) {
  subset_reset(s, p->points.rows, p->points.count);
  s->size = 0;
  for (size_t i = 0; i < p->n_pick; i++) {
    s->barred[slots[i]] = BARRED_F32;
  }
  for (size_t slot = 0; slot < p->points.count; slot++) {
    /* Only differences count, and costs near zero keep more digits. */
    s->cost[slot] = (float)(cost[slot] - cost[slots[0]]);
    s->diagonal[slot] = (float)p->diagonal[slot];
    if (s->barred[slot] > 0) {
      s->members[s->size++] = (int)slot;
    }
  }
}

/* Slots that enter and leave, in turns. */
typedef struct {
  subset *s;
  int slots[2 * SWAPS_AT_ONCE];
  size_t count;
} swaps;

static void swap_segment(void *job, size_t segment, size_t thread) {
  (void)thread;
  static const float signs[BLOCK_ROWS] = {1, -1, 1, -1};
  const swaps *const w = job;
  const subset *const s = w->s;
  ALIGNED float values[BLOCK_ROWS][SPAN];
  const float *const rows[BLOCK_ROWS] = {values[0], values[1], values[2], values[3]};
  const size_t end = min_size((segment + 1) * SEGMENT, s->points.count);
  for (size_t from = segment * SEGMENT; from < end; from += SPAN) {
    for (size_t first = 0; first < w->count; first += BLOCK_ROWS) {
      const size_t height = min_size(BLOCK_ROWS, w->count - first);
      const size_t columns =
          kernel_block_f32(s->k, w->slots + first, height, &s->points, from, (float *)values);
      simd->combine_f32(s->cost + from, rows, signs, height, columns);
    }
  }
}

void subset_replace(const runtime *rt, subset *s, size_t from, const int *slots, size_t count) {
  int *const members = s->members + from;
  /* Members that stay are marked 1, so that a change of place alone costs nothing. */
  for (size_t i = 0; i < count; i++) {
    s->barred[slots[i]] = s->barred[slots[i]] > 0 ? 1 : 0;
  }
  swaps w = {.s = s};
  for (size_t entering = 0, leaving = 0; entering < count;) {
    for (w.count = 0; w.count < (size_t)2 * SWAPS_AT_ONCE && entering < count; entering++) {
      if (s->barred[slots[entering]] == 0) {
        while (s->barred[members[leaving]] == 1) {
          leaving++;
        }
        w.slots[w.count++] = slots[entering];
        w.slots[w.count++] = members[leaving++];
      }
    }
    parallel_for(rt, ceil_div(s->points.count, SEGMENT),
                 (double)(w.count * s->points.count) * kernel_work(s->k) / 2, swap_segment, &w);
  }
  for (size_t i = 0; i < count; i++) {
    s->barred[members[i]] = 0;
  }
  for (size_t i = 0; i < count; i++) {
    members[i] = slots[i];
    s->barred[slots[i]] = BARRED_F32;
  }
}
