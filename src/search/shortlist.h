/* One pass over the candidates finds the best replacements for each member of a batch. */
#ifndef MMDQUANT_SHORTLIST_H
#define MMDQUANT_SHORTLIST_H

#include "search/subset.h"

typedef struct {
  const int *members;
  size_t size;
  size_t first, end; /* the slots that may replace them */
} batch;

size_t shortlist_scratch(size_t members, size_t candidates);

/* Writes the batch to `slots`, then up to `wanted` replacements for each member, with none twice.
 * Returns the count of both. */
size_t shortlist(const runtime *rt, subset *s, const batch *b, size_t wanted, float *scratch,
                 int *slots);

#endif
