/* Cuts a table into blocks of nearby rows, and deals the seats out among them. */
#ifndef MMDQUANT_CUT_H
#define MMDQUANT_CUT_H

#include "problem/problem.h"
#include "base/rng.h"

typedef struct {
  size_t from, to;           /* among the partition's rows */
  size_t seat_from, seat_to; /* among its seats */
  size_t candidates;
} block;

typedef struct {
  int *rows;
  int *seats; /* each seat's stratum, increasing within a block */
  block *blocks;
  size_t count;
} partition;

/* No block has more than `limit` candidates. Cuts fall where the target's mass is a whole number
 * of seats, since a block can only match its own rows if its seats weigh what they do. */
partition partition_rows(const runtime *rt, const request *r, size_t limit, rng stream);

/* All rows, in the order of a partition into blocks of at most `leaf` rows. */
const int *order_rows(const runtime *rt, const kernel *k, size_t leaf, rng stream);

#endif
