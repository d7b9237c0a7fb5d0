/* The block solver for whole groups. A block lists its rows group by group, and has as many picks
 * as the start has rows in it. Blocks make up for each other's totals, so they form one chain. */
#ifndef MMDQUANT_GROUP_SOLVER_H
#define MMDQUANT_GROUP_SOLVER_H

#include "problem/block.h"
#include "problem/limits.h"
#include "search/schedule.h"

typedef struct {
  const int *group, *taken;              /* for each row; `taken` flags the start */
  limit_set limits;                      /* strata among them */
  const double *totals;                  /* of the start */
  size_t exact_rows;                     /* a block of more gets its kernel from the landmarks */
  double base_work, row_work, pair_work; /* exchanges to weigh: base + rows, or pairs of groups */
  schedule cooling;
  double stiffness, most_price; /* see group_effort */
} group_plan;

block_solver group_solver(const group_plan *plan);

#endif
