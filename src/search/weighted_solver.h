/* The block solver for rows with free weights. From a given subset, it anneals exchanges of single
 * rows, each judged with the best positive weights for a working set of nearby members. */
#ifndef MMDQUANT_WEIGHTED_SOLVER_H
#define MMDQUANT_WEIGHTED_SOLVER_H

#include "problem/block.h"
#include "search/schedule.h"

typedef struct {
  const double *start;      /* for each row: its weight, or a negative number if it is not picked */
  size_t batch, candidates; /* the most members and other rows in a working set */
  size_t passes;            /* over each working set */
  double visits, work;      /* for each member: the most working sets, and the most work */
  double ridge;
  schedule cooling; /* in units of what it costs to remove a member */
} weighted_plan;

/* A fixed row's weight is free too, so the problem must give those rows as a stratum of picks. */
block_solver weighted_solver(const weighted_plan *plan);

#endif
