/* The block solver for whole groups. A block lists its rows group by group, and has as many picks
 * as the start has rows in it. Blocks make up for each other's strata, so they form one chain. */
#ifndef MMDQUANT_GROUP_SOLVER_H
#define MMDQUANT_GROUP_SOLVER_H

#include "problem/block.h"
#include "search/schedule.h"

typedef struct {
  const int *group, *taken, *stratum; /* for each row; `taken` flags the start */
  size_t strata;
  const double *quota, *counts; /* for each stratum: the rows due, and those of the start */
  size_t exact_rows;            /* a block of more gets its kernel from the landmarks */
  double base_work, row_work, pair_work; /* exchanges to weigh: base + rows, or pairs of groups */
  schedule cooling;
} group_plan;

block_solver group_solver(const group_plan *plan);

#endif
