/* Cuts rows into blocks of neighbours, and divides each stratum's picks among them. */
#ifndef MMDQUANT_CUT_H
#define MMDQUANT_CUT_H

#include "base/rng.h"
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

#endif
