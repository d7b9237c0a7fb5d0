/* The block solver for partitions. A block lists its rows item by item. */
#ifndef MMDQUANT_PARTS_SOLVER_H
#define MMDQUANT_PARTS_SOLVER_H

#include "problem/block.h"
#include "search/parts_anneal.h"

typedef struct {
  parts_plan search;
  assignment *a;      /* `searches` of them, under the same rules */
  size_t searches;    /* more than one needs a single block */
  double *imbalances; /* gets what each search leaves, if there are several */
  const int *item;    /* of each row, or NULL if items are rows; groups need a single chain */
  size_t most_items, most_places; /* in a block */
  size_t exact_rows; /* groups with more rows in a block get their kernel from the landmarks */
  double mass_cost;  /* of an error in a part's total weight, against a like error in its shape */
} parts_settings;

block_solver parts_solver(const parts_settings *settings);

#endif
