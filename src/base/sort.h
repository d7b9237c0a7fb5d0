#ifndef MMDQUANT_SORT_H
#define MMDQUANT_SORT_H

#include <stddef.h>

typedef struct {
  double key;
  size_t index;
} keyed;

/* Sorts by decreasing key. It is stable, and close to linear on items that are nearly in order. */
void sort_decreasing(keyed *items, size_t count, keyed *scratch);

#endif
