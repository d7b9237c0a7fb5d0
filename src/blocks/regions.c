/* The regions are the leaves of a tree. Its first plane has regions / 2 of them below it; the
 * planes among those come next, and then the others. */
#include "blocks/regions.h"

#include <math.h>
#include <string.h>

/* A plane is these numbers, and then its direction. Of the rows that lie on it, as copies may, the
 * share TIES_BELOW counts as below. */
enum { THRESHOLD, TIES_BELOW, CENTRE, SALT, ALONG };

size_t plane_size(const runtime *rt, const point_set *x) {
  return ALONG + direction_create(rt, x).n_dims;
}

/* In single precision, as a cut ranks rows. */
static double height(const direction *d, int row) {
  return (double)(float)direction_project(d, row);
}

static void save_plane(const direction *d, const int *rows, size_t count, size_t cut,
                       double *plane) {
  plane[THRESHOLD] = INFINITY;
  for (size_t i = cut; i < count; i++) {
    plane[THRESHOLD] = fmin(plane[THRESHOLD], height(d, rows[i]));
  }
  size_t ties[2] = {0, 0};
  for (size_t i = 0; i < count; i++) {
    ties[i >= cut] += height(d, rows[i]) == plane[THRESHOLD];
  }
  plane[TIES_BELOW] = fraction(ties[0], max_size(1, ties[0] + ties[1]));
  plane[CENTRE] = d->centre;
  plane[SALT] = (double)d->salt;
  memcpy(plane + ALONG, d->along, d->n_dims * sizeof(double));
}

typedef struct {
  const runtime *rt;
  const subset_problem *p;
  direction d;
  rng stream;
} walk;

static void cut_subtree(walk *w, int *rows, size_t count, size_t regions, double *planes) {
  if (regions < 2 || count == 0) {
    return;
  }
  const size_t below = regions / 2;
  const size_t size = ALONG + w->d.n_dims;
  const size_t cut =
      cut_once(w->rt, w->p, rows, count, fraction(below, regions), &w->d, &w->stream);
  save_plane(&w->d, rows, count, cut, planes);
  runtime_poll(w->rt, (double)(count * size));
  cut_subtree(w, rows, cut, below, planes + size);
  cut_subtree(w, rows + cut, count - cut, regions - below, planes + below * size);
}

void cut_regions(const runtime *rt, const subset_problem *p, size_t regions, rng stream,
                 double *planes) {
  const size_t count = p->k->x.count;
  int *const rows = ALLOCATE(rt, int, count);
  for (size_t i = 0; i < count; i++) {
    rows[i] = (int)i;
  }
  walk w = {rt, p, direction_create(rt, &p->k->x), stream};
  cut_subtree(&w, rows, count, regions, planes);
}

static bool is_below(direction *d, double *plane, int row, rng *stream) {
  d->centre = plane[CENTRE];
  d->salt = (size_t)plane[SALT];
  d->along = plane + ALONG;
  const double above = height(d, row) - plane[THRESHOLD];
  return above == 0 ? rng_uniform(stream) < plane[TIES_BELOW] : above < 0;
}

void find_regions(const runtime *rt, const point_set *x, double *planes, size_t regions, rng stream,
                  int *region) {
  direction d = direction_create(rt, x);
  const size_t size = ALONG + d.n_dims;
  for (size_t row = 0; row < x->count; row++) {
    double *plane = planes;
    region[row] = 0;
    for (size_t left = regions; left > 1;) {
      const size_t below = left / 2;
      const bool lower = is_below(&d, plane, (int)row, &stream);
      plane += lower ? size : below * size;
      region[row] += lower ? 0 : (int)below;
      left = lower ? below : left - below;
    }
    runtime_poll(rt, 4 * (double)stored_dims(x));
  }
}

typedef struct {
  const region_tallies *t;
  cut_tally *tallies;
  int *scratch;
} allocation;

static void allocate_subtree(const allocation *a, size_t first, size_t regions, int *picks,
                             size_t count, double *out) {
  const region_tallies *const t = a->t;
  if (regions == 1) {
    for (size_t i = 0; i < count; i++) {
      out[first * t->strata + (size_t)picks[i]]++;
    }
    return;
  }
  const size_t below = regions / 2;
  double due[2] = {0, 0};
  memset(a->tallies, 0, t->strata * sizeof(cut_tally));
  for (size_t r = first; r < first + regions; r++) {
    const size_t side = r >= first + below;
    due[side] += t->due[r] + LEAST_WEIGHT;
    for (size_t s = 0, at = r * t->strata; s < t->strata; s++, at++) {
      a->tallies[s].mass[side] += t->mass[at] + LEAST_WEIGHT * t->count[at];
      a->tallies[s].count[side] += (size_t)t->count[at];
    }
  }
  const double wanted = round((double)count * due[0] / (due[0] + due[1]));
  const size_t on_left = divide_picks(picks, count, wanted, a->tallies, a->scratch);
  allocate_subtree(a, first, below, picks, on_left, out);
  allocate_subtree(a, first + below, regions - below, picks + on_left, count - on_left, out);
}

void allocate_regions(const runtime *rt, const region_tallies *t, const int *n_pick,
                      double *picks) {
  size_t count = 0;
  int *const strata =
      list_picks(rt, &(constraint_set){.strata = t->strata, .n_pick = n_pick}, &count);
  const allocation a = {t, ALLOCATE(rt, cut_tally, t->strata), ALLOCATE(rt, int, count)};
  allocate_subtree(&a, 0, t->regions, strata, count, picks);
}
