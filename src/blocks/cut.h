/* Cuts rows into blocks of neighbours, and divides each stratum's picks among them. */
#ifndef MMDQUANT_CUT_H
#define MMDQUANT_CUT_H

#include "base/rng.h"
#include "data/direction.h"
#include "problem/problem.h"

typedef struct {
  size_t from, to;           /* among the list's rows */
  size_t pick_from, pick_to; /* among its picks */
  size_t candidates;
} block_range;

typedef struct {
  const int *rows;
  const int *picks; /* the stratum of each, increasing within a block */
  block_range *blocks;
  size_t count;
} block_list;

/* Cuts the rows of `among`; no block has more than `limit` candidates. Cuts fall where the target's
 * mass is a whole number of picks, since only then can a block match its own rows. */
block_list cut_blocks(const runtime *rt, const subset_problem *p, const measure *among,
                      size_t limit, rng stream);

/* All rows, in the order of a cut into blocks of at most `leaf` rows. */
const int *order_rows(const runtime *rt, const kernel *k, size_t leaf, rng stream);

/* One such cut of at least one row, across the direction that it leaves in `d`. Puts first the rows
 * with the lowest projections and this share of the mass, and returns their number. */
size_t cut_once(const runtime *rt, const subset_problem *p, int *rows, size_t count, double share,
                direction *d, rng *stream);

/* The stratum of each of the `count` picks, in increasing order. */
int *list_picks(const runtime *rt, const constraint_set *rules, size_t *count);

/* A stratum's candidates on each side of a cut. */
typedef struct {
  double mass[2];
  size_t count[2];
} cut_tally;

/* Each stratum's picks follow its own mass. Strata that straddle the cut then share the difference,
 * so that the left side gets `wanted` picks in all. Puts those first, and returns their number.
 * `right` is scratch for `count` picks. */
size_t divide_picks(int *picks, size_t count, double wanted, const cut_tally *tallies, int *right);

#endif
