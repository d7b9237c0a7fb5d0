#include "blocks/cut.h"

#include "data/direction.h"

#include <math.h>
#include <string.h>

/* A row's projection above its number: sorting these as integers orders rows, with no ties. */
typedef uint64_t ranked;

static ranked rank_row(double projection, int row) {
  const union {
    float value;
    uint32_t bits;
  } word = {(float)projection};
  const uint32_t flip = (uint32_t)(-(word.bits >> 31U)) | UINT32_C(0x80000000);
  return (uint64_t)(word.bits ^ flip) << 32U | (uint32_t)row;
}

static int row_of(ranked item) {
  return (int)(item & UINT32_MAX);
}

typedef struct {
  double mass[2];
  size_t count[2]; /* a stratum's candidates on each side of a cut */
} tally;

typedef struct {
  const request *r;
  size_t limit;
  rng stream;
  ranked *items;
  int *seats, *spare_seats;
  const block *parents;
  block *children;
  direction *directions; /* for each thread */
  tally *tallies;        /* for each thread and stratum */
} level;

typedef enum { BY_CANDIDATES, BY_MASS } sizing;

/* Mass is in seats, less those that fixed rows already fill. */
static double size_of(const request *r, sizing by, const ranked *items, size_t count) {
  if (!r->roles && (by == BY_CANDIDATES || !r->weights)) {
    return (double)count * (by == BY_MASS ? fraction(r->n, r->k->x.count) : 1);
  }
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    const int row = row_of(items[i]);
    sum += by == BY_MASS ? (double)r->n * weight_of(r, row) - (role_of(r, row) == FIXED)
                         : role_of(r, row) >= 0;
  }
  return sum;
}

/* Moves the items below the pivot to the front, without a branch. */
static size_t move_below(ranked *items, size_t count, ranked pivot) {
  size_t below = 0;
  for (size_t i = 0; i < count; i++) {
    const ranked item = items[i];
    items[i] = items[below];
    items[below] = item;
    below += item < pivot;
  }
  return below;
}

/* Quickselect: puts first the lowest items whose sizes add up to about `wanted`. */
static size_t cut_at(const request *r, sizing by, ranked *items, size_t count, double wanted,
                     rng *stream) {
  size_t low = 0;
  while (count > 1) {
    ranked three[3];
    for (size_t i = 0; i < 3; i++) {
      three[i] = items[low + rng_below(stream, count)];
    }
    const size_t middle = (three[0] < three[1]) == (three[1] < three[2])   ? 1
                          : (three[1] < three[0]) == (three[0] < three[2]) ? 0
                                                                           : 2;
    const size_t below = move_below(items + low, count, three[middle]);
    const double size = size_of(r, by, items + low, below);
    if (below > 0 && size > wanted) {
      count = below;
    } else {
      low += below;
      count -= below;
      wanted -= size;
    }
  }
  return low + (2 * wanted > size_of(r, by, items + low, count) ? count : 0);
}

static void rank_rows(const level *l, const block *b, direction *d, rng *stream) {
  ranked *const items = l->items + b->from;
  const size_t count = b->to - b->from;
  int sample[DIRECTION_SAMPLE];
  const size_t sampled = min_size(DIRECTION_SAMPLE, 8 + count / 8);
  for (size_t i = 0; i < sampled; i++) {
    do {
      sample[i] = row_of(items[rng_below(stream, count)]);
    } while (role_of(l->r, sample[i]) < 0);
  }
  direction_fit(d, sample, sampled, stream);
  const direction fitted = *d; /* a copy that stores to `items` cannot alias */
  for (size_t i = 0; i < count; i++) {
    items[i] = rank_row(direction_project(&fitted, row_of(items[i])), row_of(items[i]));
  }
}

static size_t run_length(const int *seats, size_t count) {
  size_t length = 1;
  while (length < count && seats[length] == seats[0]) {
    length++;
  }
  return length;
}

static double left_share(const tally *t) {
  return t->mass[0] / (t->mass[0] + t->mass[1]);
}

static void tally_strata(const level *l, const block *b, size_t cut, tally *tallies) {
  for (size_t seat = b->seat_from; seat < b->seat_to; seat++) {
    tallies[l->seats[seat]] = (tally){{0, 0}, {0, 0}};
  }
  for (size_t i = b->from; i < b->to; i++) {
    const int row = row_of(l->items[i]);
    const int role = role_of(l->r, row);
    if (role >= 0) {
      tallies[role].mass[i >= cut] += weight_of(l->r, row);
      tallies[role].count[i >= cut]++;
    }
  }
}

/* Each stratum's seats follow its own mass. Strata that straddle the cut then give way, so that
 * the left side gets `wanted` seats in all. Returns the number that it got. */
static size_t deal_seats(const level *l, const block *b, size_t cut, double wanted,
                         tally *tallies) {
  int *const seats = l->seats + b->seat_from;
  int *const right = l->spare_seats + b->seat_from;
  const size_t count = b->seat_to - b->seat_from;
  tally_strata(l, b, cut, tallies);
  double slack = 0;
  for (size_t seat = 0; seat < count; seat++) {
    const double share = left_share(tallies + seats[seat]);
    wanted -= share;
    slack += share * (1 - share);
  }
  size_t dealt = 0;
  double owed = 0;
  for (size_t seat = 0, run = 0; seat < count; seat += run) {
    const int stratum = seats[seat];
    const tally *const t = tallies + stratum;
    const double share = left_share(t);
    run = run_length(seats + seat, count - seat);
    owed += (double)run * (share + (slack > 0 ? wanted * (share * (1 - share) / slack) : 0));
    const double left = fmin(fmax(round(owed), (double)(run - min_size(run, t->count[1]))),
                             (double)min_size(run, t->count[0]));
    owed -= left;
    for (size_t i = 0; i < run; i++) {
      if ((double)i < left) {
        seats[dealt++] = stratum;
      } else {
        right[seat + i - dealt] = stratum;
      }
    }
  }
  memcpy(seats + dealt, right, (count - dealt) * sizeof(int));
  return dealt;
}

static void split_block(const level *l, block b, size_t thread, rng *stream, block *children) {
  const request *const r = l->r;
  ranked *const items = l->items + b.from;
  const size_t count = b.to - b.from;
  const double seats = (double)(b.seat_to - b.seat_from);
  const size_t leaves = ceil_div(b.candidates, l->limit - l->limit / 16);
  rank_rows(l, &b, l->directions + thread, stream);

  double share = fraction(leaves / 2, leaves);
  const double mass = size_of(r, BY_MASS, items, count);
  size_t cut = 0;
  if (r->roles || r->weights) {
    cut = cut_at(r, BY_CANDIDATES, items, count, share * (double)b.candidates, stream);
    share = mass > 0 ? size_of(r, BY_MASS, items, cut) / mass : share;
  }
  const double wanted = round(share * seats);
  if (mass > 0 && wanted > 0 && wanted < seats) {
    cut = cut_at(r, BY_MASS, items, count, mass * wanted / seats, stream);
  } else if (cut == 0) {
    cut = cut_at(r, BY_CANDIDATES, items, count, share * (double)b.candidates, stream);
  }
  cut = max_size(1, min_size(cut, count - 1));

  const size_t left = (size_t)size_of(r, BY_CANDIDATES, items, cut);
  const size_t dealt =
      seats > 0 && (r->roles || r->weights)
          ? deal_seats(l, &b, b.from + cut, wanted, l->tallies + thread * r->strata)
          : max_size(min_size((size_t)wanted, cut),
                     (size_t)seats - min_size((size_t)seats, count - cut));
  children[0] = (block){b.from, b.from + cut, b.seat_from, b.seat_from + dealt, left};
  children[1] = (block){b.from + cut, b.to, b.seat_from + dealt, b.seat_to, b.candidates - left};
}

static void split_parent(void *job, size_t index, size_t thread) {
  const level *const l = job;
  block *const children = l->children + 2 * index;
  children[0] = l->parents[index];
  children[1] = (block){0, 0, 0, 0, 0};
  if (children[0].candidates > l->limit) {
    rng stream = rng_child(l->stream, index);
    split_block(l, children[0], thread, &stream, children);
  }
}

static void split_fully(const level *l, block b, size_t thread, rng *stream) {
  if (b.candidates > l->limit) {
    block children[2];
    split_block(l, b, thread, stream, children);
    split_fully(l, children[0], thread, stream);
    split_fully(l, children[1], thread, stream);
  }
}

static void order_parent(void *job, size_t index, size_t thread) {
  const level *const l = job;
  rng stream = rng_child(l->stream, l->parents[index].from);
  split_fully(l, l->parents[index], thread, &stream);
}

static partition whole_table(const runtime *rt, const request *r, ranked *items) {
  size_t seats = 0;
  for (size_t stratum = 0; stratum < r->strata; stratum++) {
    seats += r->seats[stratum];
  }
  const partition p = {NULL, ALLOCATE(rt, int, seats), ALLOCATE(rt, block, 1), 1};
  for (size_t stratum = 0, seat = 0; stratum < r->strata; stratum++) {
    for (const size_t end = seat + r->seats[stratum]; seat < end; seat++) {
      p.seats[seat] = (int)stratum;
    }
  }
  for (size_t row = 0; row < r->k->x.count; row++) {
    items[row] = row;
  }
  p.blocks[0] =
      (block){0, r->k->x.count, 0, seats, (size_t)size_of(r, BY_CANDIDATES, items, r->k->x.count)};
  return p;
}

static level level_create(const runtime *rt, const request *r, size_t limit) {
  const level l = {.r = r,
                   .limit = limit,
                   .items = ALLOCATE(rt, ranked, r->k->x.count),
                   .directions = ALLOCATE(rt, direction, rt->threads),
                   .tallies = ZEROS(rt, tally, rt->threads * r->strata)};
  for (size_t thread = 0; r->k->x.count > limit && thread < rt->threads; thread++) {
    l.directions[thread] = direction_create(rt, &r->k->x);
  }
  return l;
}

/* Leaves the order of the rows in the level's items. */
static partition split_by_levels(const runtime *rt, level l, rng stream) {
  const size_t rows = l.r->k->x.count;
  partition p = whole_table(rt, l.r, l.items);
  l.seats = p.seats;
  l.spare_seats = ALLOCATE(rt, int, p.blocks[0].seat_to);
  for (size_t before = 0; before < p.count;) {
    before = p.count;
    l.stream = rng_child(stream, before);
    l.parents = p.blocks;
    l.children = p.blocks = ALLOCATE(rt, block, 2 * before);
    parallel_for(rt, before, 10 * (double)rows, split_parent, &l);
    p.count = 0;
    for (size_t i = 0; i < 2 * before; i++) {
      p.blocks[p.count] = p.blocks[i];
      p.count += p.blocks[i].to > 0;
    }
  }
  return p;
}

/* The row numbers take the items' place, and memcpy() lets them change its type. */
static int *strip_ranks(ranked *items, size_t count) {
  int *const rows = (int *)items;
  for (size_t i = 0; i < count; i++) {
    const int row = row_of(items[i]);
    memcpy(rows + i, &row, sizeof row);
  }
  return rows;
}

partition partition_rows(const runtime *rt, const request *r, size_t limit, rng stream) {
  const level l = level_create(rt, r, limit);
  partition p = split_by_levels(rt, l, stream);
  p.rows = strip_ranks(l.items, r->k->x.count);
  return p;
}

/* A list of so many leaves would outweigh the table, so the last cuts go depth first. */
const int *order_rows(const runtime *rt, const kernel *k, size_t leaf, rng stream) {
  enum { LEAVES_IN_TASK = 64, TASKS_BETWEEN_POLLS = 256 };
  const request unseated = {.k = k};
  level l = level_create(rt, &unseated, leaf);
  level coarse = l;
  coarse.limit *= LEAVES_IN_TASK;
  const partition p = split_by_levels(rt, coarse, stream);
  l.stream = rng_child(stream, 0);
  for (size_t done = 0; done < p.count; done += TASKS_BETWEEN_POLLS) {
    const size_t tasks = min_size(TASKS_BETWEEN_POLLS, p.count - done);
    l.parents = p.blocks + done;
    parallel_for(rt, tasks, 50 * (double)(tasks * coarse.limit), order_parent, &l);
  }
  return strip_ranks(l.items, k->x.count);
}
