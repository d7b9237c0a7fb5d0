#include "base/sort.h"

#include "base/runtime.h"

#include <string.h>

enum { RUN = 16 };

static void insertion_sort(keyed *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    const keyed item = items[i];
    size_t j = i;
    for (; j > 0 && items[j - 1].key < item.key; j--) {
      items[j] = items[j - 1];
    }
    items[j] = item;
  }
}

static void merge(keyed *items, size_t middle, size_t count, keyed *scratch) {
  size_t to = middle;
  while (to > 0 && items[to - 1].key < items[middle].key) {
    to--;
  }
  const size_t moved = middle - to;
  memcpy(scratch, items + to, moved * sizeof(keyed));
  for (size_t left = 0, right = middle; left < moved; to++) {
    const bool from_right = right < count && items[right].key > scratch[left].key;
    items[to] = from_right ? items[right++] : scratch[left++];
  }
}

void sort_decreasing(keyed *items, size_t count, keyed *scratch) {
  for (size_t first = 0; first < count; first += RUN) {
    insertion_sort(items + first, min_size(RUN, count - first));
  }
  for (size_t run = RUN; run < count; run *= 2) {
    for (size_t first = 0; first + run < count; first += 2 * run) {
      merge(items + first, run, min_size(2 * run, count - first), scratch);
    }
  }
}

/* A radix sort on the key's four bytes. After an even number of passes the items are in place. */
void sort_ranked(ranked *items, size_t count, ranked *scratch) {
  enum { PASSES = 4, DIGITS = 256 };
  uint32_t next[PASSES][DIGITS] = {{0}};
  for (size_t i = 0; i < count; i++) {
    next[0][(items[i] >> 32U) % DIGITS]++;
    next[1][(items[i] >> 40U) % DIGITS]++;
    next[2][(items[i] >> 48U) % DIGITS]++;
    next[3][(items[i] >> 56U) % DIGITS]++;
  }
  for (size_t pass = 0; pass < PASSES; pass++) {
    uint32_t total = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
      const uint32_t own = next[pass][digit];
      next[pass][digit] = total;
      total += own;
    }
    const ranked *const from = pass % 2 == 0 ? items : scratch;
    ranked *const to = pass % 2 == 0 ? scratch : items;
    for (size_t i = 0; i < count; i++) {
      to[next[pass][(from[i] >> (32 + 8 * pass)) % DIGITS]++] = from[i];
    }
  }
}

/* Single precision puts them nearly in order, in linear time. */
void sort_doubles(double *values, size_t count, ranked *order, keyed *items) {
  for (size_t i = 0; i < count; i++) {
    const double capped = values[i] > 1e38 ? 1e38 : values[i] < -1e38 ? -1e38 : values[i];
    order[i] = rank_of((float)capped, (int)i);
  }
  sort_ranked(order, count, order + count);
  for (size_t i = 0; i < count; i++) {
    items[i] = (keyed){-values[index_of(order[i])], i};
  }
  sort_decreasing(items, count, items + count);
  for (size_t i = 0; i < count; i++) {
    values[i] = -items[i].key;
  }
}

/* There is no branch to mispredict. */
size_t move_below(ranked *items, size_t count, ranked pivot) {
  size_t below = 0;
  for (size_t i = 0; i < count; i++) {
    const ranked item = items[i];
    items[i] = items[below];
    items[below] = item;
    below += item < pivot;
  }
  return below;
}

/* Quickselect. The pivot is the lower of the two end items, as few are wanted. */
size_t keep_lowest(ranked *items, size_t count, size_t wanted) {
  for (size_t low = 0, high = count; low < wanted && wanted < high;) {
    const ranked pivot = items[low] < items[high - 1] ? items[low] : items[high - 1];
    items[low] = items[low] < items[high - 1] ? items[high - 1] : items[low];
    const size_t place = low + move_below(items + low, high - 1 - low, pivot);
    items[high - 1] = items[place];
    items[place] = pivot;
    if (place < wanted) {
      low = place + 1;
    } else {
      high = place;
    }
  }
  return min_size(count, wanted);
}
