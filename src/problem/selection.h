/* The discrete problem: fill each stratum's seats with its candidates, so as to minimise
 *
 *   value = 1/2 sum_{s,t} k(s, t) + sum_s (held_s - n embedding_s),
 *
 * which is n^2 / 2 times the squared MMD, up to a constant. Solvers name candidates by their slots
 * in `points`. */
#ifndef MMDQUANT_SELECTION_H
#define MMDQUANT_SELECTION_H

#include "kernel/kernel.h"

/* Stratum s has the slots from first[s] to first[s + 1]. */
typedef struct {
  size_t count;
  size_t *first, *seats;
} strata;

static inline size_t stratum_of(const strata *layout, size_t slot) {
  size_t low = 0;
  for (size_t high = layout->count; low + 1 < high;) {
    const size_t middle = (low + high) / 2;
    *(layout->first[middle] <= slot ? &low : &high) = middle;
  }
  return low;
}

typedef struct {
  const kernel *k;
  panel points; /* exact */
  strata layout;
  size_t seats;      /* in all strata */
  double n;          /* the seats and the fixed rows */
  double *embedding; /* the target's mean embedding */
  double *held;      /* the sum of the kernel over what cannot move */
  double *diagonal;
} selection;

/* The most that a workspace must hold. */
typedef struct {
  size_t candidates, seats, strata;
} capacity;

/* Room for vector loads past the last slot. */
static inline size_t padded(size_t slots) {
  return whole_tiles(slots) + TILE;
}

#endif
