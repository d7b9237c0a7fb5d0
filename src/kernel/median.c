#include "kernel/median.h"

#include "base/rng.h"
#include "base/sort.h"
#include "kernel/products.h"

#include <string.h>

/* Numbers that are not negative have the order of their bits. */
static ranked as_ranked(double value) {
  ranked bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static double as_number(ranked bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Quickselect. Items that tie with the pivot are set apart, as there may be very many. */
static double at_rank(ranked *items, size_t count, size_t rank) {
  for (rng stream = {count};;) {
    const ranked pivot = items[rng_below(&stream, count)];
    const size_t below = move_below(items, count, pivot);
    if (rank < below) {
      count = below;
      continue;
    }
    const size_t passed = below + move_below(items + below, count - below, pivot + 1);
    if (rank < passed) {
      return as_number(pivot);
    }
    items += passed;
    count -= passed;
    rank -= passed;
  }
}

double median_distance(const runtime *rt, const kernel *k, const panel *p) {
  const size_t pairs = p->count * (p->count - 1) / 2;
  ranked *const items = ALLOCATE(rt, ranked, pairs + 1);
  double *const values = ALLOCATE(rt, double, (TILE * p->count));
  size_t count = 0;
  for (size_t first = 0; first < p->count; first += TILE) {
    panel before = *p;
    before.count = min_size(first + TILE, p->count);
    fill_gram(rt, k, p->rows + first, before.count - first, &before, values);
    for (size_t i = first; i < before.count; i++) {
      for (size_t j = 0; j < i; j++) {
        const double distance = -values[(i - first) * before.count + j];
        items[count] = as_ranked(distance);
        count += distance > 0;
      }
    }
  }
  if (count == 0) {
    return 0;
  }
  const size_t copies = pairs - count > pairs / 2 ? 0 : pairs - count;
  const size_t low = (count + copies - 1) / 2;
  const size_t high = (count + copies) / 2;
  const double upper = at_rank(items, count, high - copies);
  return ((low < copies ? 0 : at_rank(items, count, low - copies)) + upper) / 2;
}
