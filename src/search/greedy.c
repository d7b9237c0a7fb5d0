#include "search/greedy.h"

#include <math.h>
#include <string.h>

greedy_workspace greedy_create(const runtime *rt, const capacity *most) {
  return (greedy_workspace){.cost = ZEROS(rt, double, padded(most->candidates)),
                            .barred = ZEROS(rt, double, padded(most->candidates)),
                            .lowest = ALLOCATE(rt, double, ceil_div(most->candidates, SPAN)),
                            .open_picks = ALLOCATE(rt, size_t, most->strata)};
}

/* A draft cuts the candidates into BLOCK_ROWS parts, and each step looks at one part only. That
 * part then meets all the rows taken since its last turn at once, which is several times quicker.
 */
typedef struct {
  const selection *p;
  greedy_workspace *work;
  const int *slots;
  size_t parts;
  size_t index; /* of the step, and so the number of rows taken, until all are */
} step;

/* The first slot of this step's part, or of a `later` one. */
static size_t part_start(const step *s, size_t later) {
  const size_t count = s->p->points.count;
  const size_t part = s->index % s->parts + later;
  return min_size(count, part * ceil_div(count, TILE) / s->parts * TILE);
}

static void add_newest(const step *s, size_t from, size_t length) {
  static const float ones[BLOCK_ROWS] = {1, 1, 1, 1};
  const selection *const p = s->p;
  const size_t first = s->index - min_size(s->index, s->parts);
  const size_t count = min_size(s->index, p->n_pick) - min_size(first, p->n_pick);
  if (count == 0) {
    return;
  }
  if (s->parts == 1) {
    ALIGNED double values[SPAN];
    kernel_block(p->k, p->points.rows + s->slots[first], 1, &p->points, from, values);
    add_scaled(s->work->cost + from, 1, values, length);
    return;
  }
  ALIGNED float values[BLOCK_ROWS][SPAN];
  const float *const rows[] = {values[1], values[2], values[3]};
  panel part = p->points_f32;
  part.count = from + length;
  kernel_block_f32(p->k, s->slots + first, count, &part, from, (float *)values);
  simd->combine_f32(values[0], rows, ones, count - 1, length);
  simd->add_widened(s->work->cost + from, values[0], length);
}

static void step_segment(void *job, size_t segment, size_t thread) {
  (void)thread;
  static const double zeros[SPAN + WIDTH];
  const step *const s = job;
  const size_t from = part_start(s, 0) + segment * SPAN;
  const size_t length = min_size(SPAN, part_start(s, 1) - from);
  const double size = s->p->n - (double)s->p->n_pick + (double)s->index + 1;
  add_newest(s, from, length);
  const double *const terms[] = {s->work->cost + from, s->work->barred + from, zeros,
                                 s->p->embedding + from};
  s->work->lowest[segment] = simd->lowest(terms, size, 0, 0, length, NULL);
}

static size_t take_step(const runtime *rt, step *s) {
  const size_t count = s->p->points.count;
  const size_t segments = ceil_div(part_start(s, 1) - part_start(s, 0), SPAN);
  parallel_for(rt, segments, 2 * fraction(count, s->parts) * kernel_work(s->p->k), step_segment, s);
  size_t best = 0;
  for (size_t segment = 1; segment < segments; segment++) {
    best = s->work->lowest[segment] < s->work->lowest[best] ? segment : best;
  }
  const size_t slot = part_start(s, 0) + best * SPAN + tag_of(s->work->lowest[best]);
  s->index++;
  return slot;
}

/* Each part must have enough candidates for its share of the picks. */
static bool can_draft(const selection *p) {
  return p->draft && p->layout.count == 1 && p->points.count >= 2 * (p->n_pick + SPAN);
}

static void bar_if_full(const strata *layout, greedy_workspace *work, size_t stratum) {
  if (work->open_picks[stratum] > 0) {
    return;
  }
  for (size_t slot = layout->first[stratum]; slot < layout->first[stratum + 1]; slot++) {
    work->barred[slot] = BARRED;
  }
}

bool greedy(const runtime *rt, const selection *p, greedy_workspace *work, int *slots) {
  const size_t count = p->points.count;
  for (size_t slot = 0; slot < count; slot++) {
    work->cost[slot] = p->fixed_kernel_sum[slot] + p->diagonal[slot] / 2;
    work->barred[slot] = 0;
  }
  memcpy(work->open_picks, p->layout.n_pick, p->layout.count * sizeof(size_t));
  for (size_t stratum = 0; stratum < p->layout.count; stratum++) {
    bar_if_full(&p->layout, work, stratum);
  }
  step s = {.p = p, .work = work, .slots = slots, .parts = can_draft(p) ? BLOCK_ROWS : 1};
  for (size_t taken = 0; taken < p->n_pick; taken++) {
    const size_t slot = take_step(rt, &s);
    if (slot >= count || work->barred[slot] > 0 || !(fabs(work->cost[slot]) < BARRED / 2)) {
      return false;
    }
    const size_t stratum = stratum_of(&p->layout, slot);
    slots[taken] = (int)slot;
    work->barred[slot] = BARRED;
    work->open_picks[stratum]--;
    bar_if_full(&p->layout, work, stratum);
  }
  for (size_t part = 0; part < s.parts; part++) {
    take_step(rt, &s);
  }
  add_scaled(work->cost, -p->n, p->embedding, count);
  return true;
}
