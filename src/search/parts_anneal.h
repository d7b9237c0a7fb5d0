/* The joint search within one block: annealed exchange of items between all parts at once. */
#ifndef MMDQUANT_PARTS_ANNEAL_H
#define MMDQUANT_PARTS_ANNEAL_H

#include "search/parts.h"
#include "search/schedule.h"

typedef struct {
  coupling coupling;
  size_t sweeps, neighbours; /* a sweep offers each item to that many near it: at most TILE */
  size_t far, far_sweeps;    /* and to at most TILE at random, which serve for so many sweeps */
  schedule cooling;          /* in units of the cost of swapping nearest neighbours */
  double goal;               /* if above 0, it stops at this imbalance; only for one block */
  bool same_strata;          /* only swap items of one stratum? That leaves the tallies alone. */
  bool levelled;     /* give the worse parts more weight? Only for one block and equal parts. */
  const int *source; /* items with one source are adjacent, and never share a part; or NULL */
} parts_plan;

typedef struct {
  int slot, place;
  float gap; /* the squared distance, in the kernel's own space */
} neighbour;

/* Slot i holds items[i]. Items with one source share a place in `gram` and `fields`, and any other
 * has its slot as its place. The caller fills in the fields up to those two. */
typedef struct {
  size_t count, places, stride;
  int *items, *place;
  int *first;    /* place u has the slots from first[u] to first[u + 1] */
  float *gram;   /* gram[u * stride + v]: the inner product of two items' errors */
  float *fields; /* fields[p * stride + u]: that of an item with f_p of parts.h */
  int *part, *slot_of;
  int *kind; /* of each place: partners have the same, and it is -1 for an assigned item */
  float *diagonal;
  double *weights, *errors; /* of each part: its coupling, and scratch */
  float *curvatures;        /* scratch */
  neighbour *near;
  const float *noise;
} parts_block;

parts_block parts_block_create(const runtime *rt, const parts_plan *plan, const part_rules *rules,
                               size_t most, size_t most_places, rng *stream);

/* Improves the block's share of `a`, and never raises its fault. Returns the imbalance, which
 * is the objective of parts.h if the block is the only one. */
double anneal_parts(const runtime *rt, const parts_plan *plan, parts_block *b, assignment *a,
                    rng *stream);

#endif
