#include "kernel/sparse_panel.h"

#include <string.h>

typedef struct {
  int coordinate, slot; /* the slot counts from the span's first */
  double value;
} entry;

/* Bucket `coordinate & mask` has the entries from first[bucket] to first[bucket + 1]. */
typedef struct {
  size_t slots, mask;
  uint32_t *first;
  entry *entries;
  sparse_vector points[SPAN];
  double squared_norms[SPAN];
} span_table;

struct sparse_panel {
  span_table *spans;
  uint32_t *buckets;
  entry *entries, *end;
};

/* For any t, no `count` rows have more entries than count t + sum(max(entries of a row - t, 0)). */
static size_t most_entries(const point_set *x, size_t count) {
  size_t least = SIZE_MAX;
  for (size_t t = 0; t < least / max_size(1, count); t = 2 * t + 1) {
    size_t bound = count * t;
    for (size_t row = 0; count > 0 && row < x->count; row++) {
      bound += max_size(sparse_point(x, (int)row).count, t) - t;
    }
    least = min_size(least, bound);
  }
  return least;
}

sparse_panel *sparse_panel_create(const runtime *rt, const point_set *x, const int *rows,
                                  size_t count) {
  size_t entries = rows ? 0 : most_entries(x, count);
  for (size_t i = 0; rows && i < count; i++) {
    entries += sparse_point(x, rows[i]).count;
  }
  const size_t spans = ceil_div(count, SPAN);
  sparse_panel *const p = ALLOCATE(rt, sparse_panel, 1);
  p->spans = ALLOCATE(rt, span_table, spans);
  p->buckets = ALLOCATE(rt, uint32_t, 2 * min_size(entries, spans * x->dims) + 3 * spans);
  p->entries = ALLOCATE(rt, entry, entries);
  p->end = p->entries + entries;
  return p;
}

/* A counting sort of the span's `total` entries by bucket. */
static void fill_table(span_table *s, size_t total, size_t dims) {
  while (s->mask + 1 < min_size(total, dims)) {
    s->mask = 2 * s->mask + 1;
  }
  memset(s->first, 0, (s->mask + 2) * sizeof(uint32_t));
  for (size_t slot = 0; total > 0 && slot < s->slots; slot++) {
    for (size_t e = 0; e < s->points[slot].count; e++) {
      s->first[(size_t)s->points[slot].at[e] & s->mask]++;
    }
  }
  for (size_t bucket = 0; bucket <= s->mask; bucket++) {
    s->first[bucket + 1] += s->first[bucket];
  }
  for (size_t slot = s->slots; total > 0 && slot-- > 0;) {
    const sparse_vector b = s->points[slot];
    for (size_t e = 0; e < b.count; e++) {
      s->entries[--s->first[(size_t)b.at[e] & s->mask]] = (entry){b.at[e], (int)slot, b.value[e]};
    }
  }
}

void sparse_panel_fill(sparse_panel *p, const point_set *x, const int *rows, size_t from,
                       size_t to) {
  for (; from < to; from += SPAN) {
    span_table *const s = p->spans + from / SPAN;
    s->first = from > 0 ? s[-1].first + s[-1].mask + 2 : p->buckets;
    s->entries = from > 0 ? s[-1].entries + s->first[-1] : p->entries;
    s->slots = min_size(SPAN, to - from);
    s->mask = 0;
    size_t total = 0;
    for (size_t slot = 0; slot < s->slots; slot++) {
      s->points[slot] = sparse_point(x, rows[from + slot]);
      total += s->points[slot].count;
    }
    /* Repeated rows may not fit. A negative norm then makes every pair count as close. */
    const bool fits = total <= (size_t)(p->end - s->entries);
    for (size_t slot = 0; slot < s->slots; slot++) {
      const sparse_vector b = s->points[slot];
      s->squared_norms[slot] = fits ? simd->dot(b.value, b.value, b.count) : -BARRED;
    }
    fill_table(s, fits ? total : 0, x->dims);
  }
}

/* The buckets of a batch are fetched first, so that their cache misses overlap. */
static void add_dots(sparse_vector a, const span_table *s, double *dots) {
  enum { BATCH = 128 };
  uint32_t source[BATCH] = {0};
  for (size_t done = 0; done < a.count; done += BATCH) {
    size_t found = 0;
    for (size_t e = done; e < min_size(done + BATCH, a.count); e++) {
      const uint32_t *const bucket = s->first + ((size_t)a.at[e] & s->mask);
      __builtin_prefetch(s->entries + bucket[0]);
      source[found] = (uint32_t)e;
      found += bucket[0] < bucket[1];
    }
    for (size_t i = 0; i < found; i++) {
      const int coordinate = a.at[source[i]];
      const double value = a.value[source[i]];
      const uint32_t *const bucket = s->first + ((size_t)coordinate & s->mask);
      const entry *const end = s->entries + bucket[1];
      for (const entry *b = s->entries + bucket[0]; b < end; b++) {
        if (b->coordinate == coordinate) {
          dots[b->slot] += value * b->value;
        }
      }
    }
  }
}

/* |a|^2 + |b|^2 - 2 a.b loses the digits of close pairs, which are summed term by term. */
static void squared_distances(sparse_vector a, const span_table *s, size_t from, size_t to,
                              double *out) {
  double dots[SPAN] = {0};
  add_dots(a, s, dots);
  const double own = simd->dot(a.value, a.value, a.count);
  for (size_t slot = from; slot < min_size(to, s->slots); slot++) {
    const double norms = own + s->squared_norms[slot];
    const double squared = norms - 2 * dots[slot];
    out[slot - from] =
        squared < 1e-3 * norms ? sparse_squared_distance(a, s->points[slot]) : squared;
  }
}

void sparse_kernel_row(const formula *k, const point_set *x, int row, const sparse_panel *p,
                       size_t from, size_t columns, double *out) {
  const sparse_vector a = sparse_point(x, row);
  const span_table *const s = p->spans + from / SPAN;
  const size_t skipped = from % SPAN;
  ALIGNED double distances[SPAN] = {0};
  squared_distances(a, s, skipped, skipped + columns, distances);
  if (skipped + columns > SPAN) {
    squared_distances(a, s + 1, 0, skipped + columns - SPAN, distances + SPAN - skipped);
  }
  simd->signed_root(distances, columns);
  /* A radial kernel has the same values between the origin and these places on a line. */
  const formula line = {.family = k->family, .parameters = k->parameters, .dims = 1};
  const double *const origin = &(double){0};
  simd->block(&line, &origin, 1, 1, distances, columns, out);
}
