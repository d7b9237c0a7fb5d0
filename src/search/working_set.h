/* A batch of members and a few good replacements for each: a subset so small that its Gram matrix
 * stays in cache. The members outside it are fixed, and enter only through its costs. */
#ifndef MMDQUANT_WORKING_SET_H
#define MMDQUANT_WORKING_SET_H

#include "search/subset.h"

typedef struct {
  subset part;    /* its members start out as its first slots */
  double spacing; /* of the members around here: the scale of temperatures and penalties */
  float *gram;    /* rows are computed when first needed */
  bool *computed;
} working_set;

/* A set holds at most TAG_RANGE candidates. */
working_set working_set_create(const runtime *rt, const kernel *k, const capacity *most);
/* The first `size` of the `count` slots are members of `whole`. `rows` is scratch. */
void working_set_load(working_set *w, const subset *whole, const int *slots, size_t count,
                      size_t size, int *rows);

const float *working_set_row(working_set *w, size_t slot);
void working_set_swap(working_set *w, size_t position, size_t slot);

#endif
