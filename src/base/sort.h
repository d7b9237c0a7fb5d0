#ifndef MMDQUANT_SORT_H
#define MMDQUANT_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  double key;
  size_t index;
} keyed;

/* Sorts by decreasing key. It is stable, and close to linear on items that are nearly in order. */
void sort_decreasing(keyed *items, size_t count, keyed *scratch);

static inline double median_of_three(double a, double b, double c) {
  const double low = a < b ? a : b;
  const double high = a < b ? b : a;
  return c < low ? low : c > high ? high : c;
}

/* A key above an index: these compare as integers, and do not tie. */
typedef uint64_t ranked;

static inline ranked rank_of(float key, int index) {
  const union {
    float value;
    uint32_t bits;
  } word = {key};
  const uint32_t flip = (uint32_t)(-(word.bits >> 31U)) | UINT32_C(0x80000000);
  return (uint64_t)(word.bits ^ flip) << 32U | (uint32_t)index;
}

static inline int index_of(ranked item) {
  return (int)(item & UINT32_MAX);
}

/* Sorts by increasing key, in linear time. It is stable. */
void sort_ranked(ranked *items, size_t count, ranked *scratch);

/* Sorts numbers upwards. `order` and `items` are scratch, for twice the count. */
void sort_doubles(double *values, size_t count, ranked *order, keyed *items);

/* Moves the items below the pivot to the front, and returns their count. */
size_t move_below(ranked *items, size_t count, ranked pivot);
/* Moves the `wanted` lowest of some shuffled items to the front, and returns how many there are. */
size_t keep_lowest(ranked *items, size_t count, size_t wanted);

#endif
