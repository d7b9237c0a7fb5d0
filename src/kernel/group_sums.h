/* The kernel between groups of rows: the sum of its values over all their pairs. */
#ifndef MMDQUANT_GROUP_SUMS_H
#define MMDQUANT_GROUP_SUMS_H

#include "kernel/kernel.h"

/* Group g has the rows from first[g] to first[g + 1]; `owner` is the group of each. */
typedef struct {
  size_t count;
  const int *rows;
  const size_t *first, *owner;
} grouping;

/* Neighbours among `rows` with the same group[row] are a group. With NULL each row is one. */
grouping grouping_of(const runtime *rt, const int *rows, size_t count, const int *group);

/* Adds the sum between group g of `a` and group h of `b` to out[h + g * b->count]. It takes half
 * the time if `a` is `b`. */
void group_sums(const runtime *rt, const kernel *k, const grouping *a, const grouping *b,
                double *out);

/* The same among the groups of `a`, to guide a search: many rows meet in single precision. */
void search_group_sums(const runtime *rt, const kernel *k, const grouping *a, double *out);

#endif
