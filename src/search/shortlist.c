/* Each vector lane of each segment of candidates keeps its own best, and a member's shortlist is
 * the best of those. The candidates are shuffled, so few good ones share a lane. */
#include "search/shortlist.h"

#include "base/sort.h"

enum { SEGMENTS = 8, TASK_MEMBERS = 16 };

size_t shortlist_scratch(size_t members, size_t candidates) {
  return members * max_size(SEGMENTS, ceil_div(candidates + TILE, TAG_RANGE)) * WIDTH;
}

typedef struct {
  subset *s;
  const batch *b;
  size_t start; /* of the first segment: on a tile, so perhaps before the batch's first slot */
  size_t length, segments;
  float *lanes;
} scan;

static size_t segment_origin(const scan *c, size_t segment) {
  return max_size(c->start + segment * c->length, c->b->first);
}

static float *lanes_of(const scan *c, size_t segment, size_t member) {
  return c->lanes + (segment * c->b->size + member) * WIDTH;
}

/* A task is one segment for some of the members. */
static void scan_segment(void *job, size_t index, size_t thread) {
  (void)thread;
  const scan *const c = job;
  const subset *const s = c->s;
  const size_t segment = index % c->segments;
  const size_t first_member = index / c->segments * TASK_MEMBERS;
  const size_t end_member = min_size(first_member + TASK_MEMBERS, c->b->size);
  const size_t origin = segment_origin(c, segment);
  const size_t end = min_size(segment_origin(c, segment + 1), c->b->end);
  ALIGNED float values[BLOCK_ROWS * SPAN + WIDTH] = {0};
  for (size_t span = c->start + segment * c->length; span < end; span += SPAN) {
    const size_t from = max_size(span, origin);
    for (size_t first = first_member; first < end_member; first += BLOCK_ROWS) {
      const int *const members = c->b->members + first;
      const size_t height = min_size(BLOCK_ROWS, end_member - first);
      kernel_block_f32(s->k, members, height, &s->points, span, values);
      for (size_t i = 0; i < height; i++) {
        const float *const terms[] = {s->cost + from, s->barred + from,
                                      values + i * SPAN + (from - span), s->barred + from};
        simd->lowest_f32(terms, 0, subset_level(s, (size_t)members[i]), from - origin,
                         min_size(span + SPAN, end) - from, lanes_of(c, segment, first + i));
      }
    }
  }
}

/* The slots that it lists are barred, so that no other member lists them. */
static size_t list_best(const scan *c, size_t member, size_t wanted, int *slots) {
  ranked found[2 * SEGMENTS * WIDTH];
  size_t count = 0;
  for (size_t segment = 0; segment < c->segments; segment++) {
    const float *const lanes = lanes_of(c, segment, member);
    const size_t origin = segment_origin(c, segment);
    if (count + WIDTH > sizeof found / sizeof *found) {
      count = keep_lowest(found, count, wanted);
    }
    for (size_t lane = 0; lane < WIDTH; lane++) {
      const size_t slot = min_size(origin + tag_of_f32(lanes[lane]), c->b->end - 1);
      found[count] = rank_of(lanes[lane], (int)slot);
      count += (size_t)(lanes[lane] < BARRED_F32 / 2) & (size_t)(c->s->barred[slot] == 0);
    }
  }
  count = keep_lowest(found, count, wanted);
  size_t listed = 0;
  for (size_t i = 0; i < count; i++) {
    slots[listed] = index_of(found[i]);
    listed += c->s->barred[index_of(found[i])] == 0;
    c->s->barred[index_of(found[i])] = BARRED_F32;
  }
  return listed;
}

size_t shortlist(const runtime *rt, subset *s, const batch *b, size_t wanted, float *scratch,
                 int *slots) {
  scan c = {.s = s, .b = b, .start = b->first / TILE * TILE, .lanes = scratch};
  /* About eight lanes for each replacement that is wanted. */
  const size_t segments = min_size(SEGMENTS, ceil_div(wanted, 2));
  c.length = min_size(TAG_RANGE, SPAN * ceil_div(b->end - c.start, segments * SPAN));
  c.segments = ceil_div(b->end - c.start, c.length);
  parallel_for(rt, c.segments * ceil_div(b->size, TASK_MEMBERS),
               (double)(b->size * (b->end - b->first)) * kernel_work(s->k) / 2, scan_segment, &c);
  size_t count = b->size;
  for (size_t i = 0; i < b->size; i++) {
    slots[i] = b->members[i];
    count += list_best(&c, i, wanted, slots + count);
  }
  for (size_t i = b->size; i < count; i++) {
    s->barred[slots[i]] = 0;
  }
  return count;
}
