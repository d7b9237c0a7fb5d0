#include "search/greedy.h"

#include <math.h>
#include <string.h>

enum { SEGMENT = 1024 };

greedy_workspace greedy_create(const runtime *rt, const capacity *most) {
  return (greedy_workspace){.cost = ZEROS(rt, double, padded(most->candidates)),
                            .barred = ZEROS(rt, double, padded(most->candidates)),
                            .lowest = ALLOCATE(rt, double, ceil_div(most->candidates, SEGMENT)),
                            .open_picks = ALLOCATE(rt, size_t, most->strata)};
}

typedef struct {
  const selection *p;
  greedy_workspace *work;
  const int *newest; /* the row taken last, if any */
  double size;       /* of the subset after this step */
} step;

static void step_segment(void *job, size_t segment, size_t thread) {
  (void)thread;
  static const double zeros[SEGMENT];
  const step *const s = job;
  const size_t from = segment * SEGMENT;
  const size_t length = min_size(SEGMENT, s->p->points.count - from);
  ALIGNED double values[SPAN];
  if (s->newest) {
    for (size_t at = from; at < from + length; at += SPAN) {
      const size_t columns = kernel_block(s->p->k, s->newest, 1, &s->p->points, at, values);
      add_scaled(s->work->cost + at, 1, values, columns);
    }
  }
  const double *const terms[] = {s->work->cost + from, s->work->barred + from, zeros,
                                 s->p->embedding + from};
  s->work->lowest[segment] = simd->lowest(terms, s->size, 0, 0, length, NULL);
}

static size_t take_step(const runtime *rt, step *s) {
  const size_t count = s->p->points.count;
  parallel_for(rt, ceil_div(count, SEGMENT), 2 * (double)count * kernel_work(s->p->k), step_segment,
               s);
  size_t best = 0;
  for (size_t segment = 1; segment < ceil_div(count, SEGMENT); segment++) {
    best = s->work->lowest[segment] < s->work->lowest[best] ? segment : best;
  }
  return best * SEGMENT + tag_of(s->work->lowest[best]);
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
  step s = {.p = p, .work = work, .size = p->n - (double)p->n_pick + 1};
  size_t slot = take_step(rt, &s);
  for (size_t taken = 0; taken < p->n_pick; taken++) {
    if (slot >= count || work->barred[slot] > 0 || !(fabs(work->cost[slot]) < BARRED / 2)) {
      return false;
    }
    const size_t stratum = stratum_of(&p->layout, slot);
    slots[taken] = (int)slot;
    work->barred[slot] = BARRED;
    work->open_picks[stratum]--;
    bar_if_full(&p->layout, work, stratum);
    s.newest = p->points.rows + slot;
    s.size++;
    slot = take_step(rt, &s);
  }
  add_scaled(work->cost, -p->n, p->embedding, count);
  return true;
}
