/* Turns one block of a request into a selection, whose target is the block's own rows. */
#ifndef MMDQUANT_BLOCK_PROBLEM_H
#define MMDQUANT_BLOCK_PROBLEM_H

#include "blocks/cut.h"
#include "kernel/products.h"
#include "problem/selection.h"

typedef struct {
  selection problem;
  measure target, fixed; /* the target's weights sum to 1 */
  double mass;           /* of the block's rows, in seats */
  int *rows, *fixed_rows;
  size_t *local; /* each stratum's place in the block's layout, from 1; else 0 */
  double *weights, *scratch;
  panel tile, f32;
} block_problem;

block_problem block_problem_create(const runtime *rt, const request *r, const capacity *most,
                                   size_t most_rows);
/* With a `stream` the candidates are shuffled, so that neighbours fall into different lanes. */
void block_problem_fill(const runtime *rt, block_problem *work, const request *r,
                        const partition *parts, const block *b, rng *stream);

#endif
