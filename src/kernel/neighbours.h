/* The graph that joins each row to its nearest rows, under a radial kernel. */
#ifndef MMDQUANT_NEIGHBOURS_H
#define MMDQUANT_NEIGHBOURS_H

#include "kernel/kernel.h"

/* Row i is joined to rows[first[i]] up to rows[first[i + 1]]. Each edge is listed at both ends. */
typedef struct {
  size_t *first;
  int *rows;
} neighbour_graph;

/* `count` is above 0 and below the number of rows. The time grows with the square of that. */
neighbour_graph find_neighbours(const runtime *rt, const kernel *k, size_t count);

#endif
