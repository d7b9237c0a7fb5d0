/* A block is a part of a problem that is solved alone. This is all that passes between the driver,
 * which makes blocks, and a solver. */
#ifndef MMDQUANT_BLOCK_H
#define MMDQUANT_BLOCK_H

#include "base/rng.h"
#include "kernel/bearings.h"
#include "kernel/margin_sketch.h"
#include "kernel/nystrom.h"
#include "problem/problem.h"

typedef struct {
  const subset_problem *whole;
  measure target; /* the block's rows, with weights that sum to 1 */
  double mass;    /* how many of the n rows that target is worth */
  measure fixed;  /* those of its rows that are in the subset already */
  size_t n_pick;
  const int *picks; /* the stratum of each, in increasing order */
  /* Weights on the landmarks that sum to 0, and act on the kernel as the error of all other blocks
   * so far does. The solver should cancel it. For several parts, their weights follow in turn. */
  measure residual;
  const double *surplus; /* for each part: the total weight of that error, which those leave out */
  const nystrom *landmarks;
  /* If it is not NULL, this has that error under the margins' terms, and the landmarks' weights act
   * on the kernel without those. */
  const double *sketch;
  const bearings *means;
  const double *missed_means; /* the bearings of what the landmarks miss of that error */
} block;

/* The rows picked after stage s start at rows[s * stride]. */
typedef struct {
  int *rows;
  size_t stride;
  double *seconds; /* each stage adds its own */
  double *weights; /* of the last stage's rows, in units of 1 / n; NULL if the solver has none */
} solution;

/* The most that any block has. */
typedef struct {
  size_t rows, candidates, n_pick, strata, landmarks;
} capacity;

typedef struct {
  size_t stages;
  const void *settings;
  /* A workspace for one thread. All threads get the same `stream`. */
  void *(*create)(const runtime *rt, const void *settings, const subset_problem *p,
                  const capacity *most, rng stream);
  /* False if it found no subset. It may allocate only if the plan has one chain. */
  bool (*solve)(const runtime *rt, void *workspace, const block *b, rng *stream, solution out);
  bool reads_sketch; /* and the means; else the landmarks carry all, though less well */
  /* A solver of a partition picks no rows. Each of its parts should match a share of the target,
   * and part_measure() is what the last block gave one. A solver of subsets leaves these at 0. */
  size_t parts;
  const double *shares;
  measure (*part_measure)(const void *workspace, size_t part);
} block_solver;

#endif
