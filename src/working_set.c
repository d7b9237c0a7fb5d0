#include "working_set.h"

#include "products.h"

#include <math.h>

enum { SEGMENTS = 16 };

/* Enough segments to share among threads, each short enough for its positions to fit a tag. */
static size_t segment_length(size_t candidates) {
  return smaller(TAG_RANGE, SPAN * pieces(candidates + TILE, (size_t)SEGMENTS * SPAN));
}

round_workspace round_create(const runtime *rt, const subset *whole, const capacity *most,
                             size_t batch, size_t shortlist) {
  const size_t members = smaller(batch, most->seats);
  const capacity pool = {smaller(members * (shortlist + 1), most->candidates), members, 1};
  const size_t segments = larger(SEGMENTS, pieces(most->candidates + TILE, TAG_RANGE));
  return (round_workspace){.working =
                               subset_create(rt, whole->k, &pool, pool.candidates, whole->noise),
                           .slots = ALLOCATE(rt, int, pool.candidates),
                           .rows = ALLOCATE(rt, int, larger(pool.candidates, most->seats)),
                           .lanes = ALLOCATE(rt, float, members *segments *MAX_LANES),
                           .noise_starts = ALLOCATE(rt, size_t, members * segments),
                           .members = panel_create(rt, whole->k, most->seats, EXACT),
                           .values = ALLOCATE(rt, double, 2 * most->seats),
                           .order = ALLOCATE(rt, keyed, most->seats),
                           .scratch = ALLOCATE(rt, keyed, most->seats)};
}

typedef struct {
  subset *whole;
  const round_plan *plan;
  round_workspace *work;
  rng *stream;
  size_t first, end; /* the stratum's slots */
  size_t segment, segments;
  size_t position, size; /* the batch, among the members */
} visit;

/* Segments start on a tile, so the first may begin before the stratum does. */
static size_t segment_start(const visit *v, size_t segment) {
  return v->first / TILE * TILE + segment * v->segment;
}

static void scan_segment(void *job, size_t segment, size_t thread) {
  (void)thread;
  const visit *const v = job;
  const subset *const s = v->whole;
  const int *const members = s->members + v->position;
  const size_t origin = larger(segment_start(v, segment), v->first);
  const size_t end = smaller(segment_start(v, segment + 1), v->end);
  float values[BLOCK_ROWS * SPAN + MAX_LANES] = {0};
  for (size_t span = segment_start(v, segment); span < end; span += SPAN) {
    const size_t from = larger(span, origin);
    for (size_t first = 0; first < v->size; first += BLOCK_ROWS) {
      const size_t height = smaller(BLOCK_ROWS, v->size - first);
      kernel_rough_block(s->k, members + first, height, &s->points, span, values);
      for (size_t i = 0; i < height; i++) {
        const size_t task_index = segment * v->size + first + i;
        const float *const terms[] = {
            s->cost + from, s->barred + from, values + i * SPAN + (from - span),
            s->noise + v->work->noise_starts[task_index] + (from - origin)};
        simd->rough_lowest(terms, (float)v->plan->temperature,
                           subset_level(s, (size_t)members[first + i]), from - origin,
                           smaller(span + SPAN, end) - from,
                           v->work->lanes + task_index * MAX_LANES);
      }
    }
  }
}

/* Appends the member's best replacements that the working set does not have yet. */
static size_t add_shortlist(const visit *v, size_t member, int *slots) {
  float *const barred = v->whole->barred;
  const size_t wanted = v->plan->shortlist;
  float regrets[MAX_SHORTLIST];
  float worst = (float)(BARRED / 2);
  size_t count = 0;
  for (size_t segment = 0; segment < v->segments; segment++) {
    const float *const lanes = v->work->lanes + (segment * v->size + member) * MAX_LANES;
    const size_t origin = larger(segment_start(v, segment), v->first);
    for (size_t lane = 0; lane < simd->rough_lanes; lane++) {
      const size_t slot = origin + rough_tag_of(lanes[lane]);
      if (lanes[lane] < worst && barred[slot] == 0) {
        count = smaller(count + 1, wanted);
        size_t rank = count - 1;
        for (; rank > 0 && regrets[rank - 1] > lanes[lane]; rank--) {
          regrets[rank] = regrets[rank - 1];
          slots[rank] = slots[rank - 1];
        }
        regrets[rank] = lanes[lane];
        slots[rank] = (int)slot;
        worst = count == wanted ? regrets[count - 1] : worst;
      }
    }
  }
  for (size_t i = 0; i < count; i++) {
    barred[slots[i]] = (float)BARRED;
  }
  return count;
}

static void gather(const runtime *rt, visit *v) {
  subset *const whole = v->whole;
  round_workspace *const work = v->work;
  for (size_t i = 0; i < v->segments * v->size; i++) {
    work->noise_starts[i] = rng_below(v->stream, NOISE_STARTS);
  }
  parallel_for(rt, v->segments, (double)(v->size * (v->end - v->first)) * kernel_work(whole->k) / 2,
               scan_segment, v);
  size_t count = v->size;
  for (size_t i = 0; i < v->size; i++) {
    work->slots[i] = whole->members[v->position + i];
    count += add_shortlist(v, i, work->slots + count);
  }
  subset *const s = &work->working;
  for (size_t i = 0; i < count; i++) {
    work->rows[i] = whole->points.rows[work->slots[i]];
  }
  subset_reset(s, work->rows, count);
  for (size_t i = 0; i < count; i++) {
    s->cost[i] = whole->cost[work->slots[i]];
    s->diagonal[i] = whole->diagonal[work->slots[i]];
    if (i < v->size) {
      s->members[i] = (int)i;
      s->barred[i] = (float)BARRED;
    } else {
      whole->barred[work->slots[i]] = 0;
    }
  }
  work->first[1] = count;
  s->size = work->seats = v->size;
  s->layout = (strata){1, work->first, &work->seats};
}

static void solve_batch(const runtime *rt, visit *v) {
  round_workspace *const work = v->work;
  gather(rt, v);
  v->plan->solve(rt, &work->working, v->plan->context);
  for (size_t i = 0; i < v->size; i++) {
    work->rows[i] = work->slots[work->working.members[i]];
  }
  subset_replace(rt, v->whole, v->position, work->rows, v->size);
  v->whole->value += work->working.value;
  runtime_poll(rt, 0);
}

/* Orders members by how much nearer they are to one random member than to another. */
static void order_members(const runtime *rt, const visit *v, int *members, size_t count) {
  round_workspace *const work = v->work;
  for (size_t i = 0; i < count; i++) {
    work->rows[i] = v->whole->points.rows[members[i]];
  }
  panel_fill(&work->members, v->whole->k, work->rows, count);
  rng_draw(v->stream, work->rows, count, 2);
  fill_gram(rt, v->whole->k, work->rows, 2, &work->members, work->values);
  for (size_t i = 0; i < count; i++) {
    work->order[i] = (keyed){work->values[i] - work->values[count + i], (size_t)members[i]};
  }
  sort_decreasing(work->order, count, work->scratch);
  for (size_t i = 0; i < count; i++) {
    members[i] = (int)work->order[i].index;
  }
}

static void visit_members(const runtime *rt, visit *v, size_t position, size_t count) {
  const double done = fraction(position, v->whole->size);
  const runtime now = runtime_part(rt, done, done);
  const size_t batches = pieces(count, v->plan->batch);
  if (batches == 1) {
    v->position = position;
    v->size = count;
    solve_batch(&now, v);
    return;
  }
  order_members(&now, v, v->whole->members + position, count);
  const size_t half = count * (batches / 2) / batches;
  visit_members(rt, v, position, half);
  visit_members(rt, v, position + half, count - half);
}

void run_round(const runtime *rt, subset *whole, const round_plan *plan, round_workspace *work,
               rng *stream) {
  visit v = {.whole = whole, .plan = plan, .work = work, .stream = stream};
  for (size_t stratum = 0, position = 0; stratum < whole->layout.count; stratum++) {
    const size_t seats = whole->layout.seats[stratum];
    v.first = whole->layout.first[stratum];
    v.end = whole->layout.first[stratum + 1];
    if (seats > 0 && seats < v.end - v.first) {
      v.segment = segment_length(v.end - v.first);
      v.segments = pieces(v.end - segment_start(&v, 0), v.segment);
      visit_members(rt, &v, position, seats);
    }
    position += seats;
  }
}
