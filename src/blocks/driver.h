/* The engine: presample, cut into blocks, and search each block. A small table is one block. */
#ifndef MMDQUANT_DRIVER_H
#define MMDQUANT_DRIVER_H

#include "problem/problem.h"
#include "search/search.h"

typedef struct {
  size_t sample;    /* rows that the presample keeps; 0 for all */
  size_t block;     /* candidates in a block, at most */
  size_t landmarks; /* of the far field; 0 for none */
  size_t lanes;     /* blocks that are solved side by side */
  double block_work;
  search_plan search;
} quantize_plan;

/* result->rows needs room for the seats of each stage. */
void quantize(const runtime *rt, const request *r, const quantize_plan *plan, rng stream,
              search_result *result);

#endif
