#include "search/latin.h"

#include "simd/simd.h"

#include <float.h>
#include <math.h>

/* The score is runs^2 times the squared MMD. While one column is open it is, up to a constant,
 *   sum_ij rest_ij factor_ij - 2 runs sum_i rest_pull_i pull_i,
 * where `factor` and `pull` are the column's share of the Gram matrix and of the embedding. Between
 * visits, `rest` and `rest_pull` hold the products over all columns. */
typedef struct {
  size_t runs, stride;
  double *columns, *pulls; /* column c starts at c * stride */
  double *rest, *rest_pull;
  double **factor;
  double *own; /* row sums of rest * factor */
  double *values, *pull;
  double score;
} latin;

static void swap(double *values, size_t a, size_t b) {
  const double kept = values[a];
  values[a] = values[b];
  values[b] = kept;
}

static void load_column(latin *s, const kernel *k, size_t column) {
  formula line = kernel_formula(k);
  line.dims = 1;
  s->values = s->columns + column * s->stride;
  s->pull = s->pulls + column * s->stride;
  for (size_t i = 0; i < s->runs; i++) {
    const double *const value = s->values + i;
    simd->block(&line, &value, 1, 1, s->values, whole_tiles(s->runs), s->factor[i]);
  }
}

/* Only a run that cannot move has a factor of 0, and then its product stays 0. */
static void divide_out(latin *s) {
  for (size_t i = 0; i < s->runs; i++) {
    double *const rest = s->rest + i * s->stride;
    for (size_t j = 0; j < s->runs; j++) {
      rest[j] /= s->factor[i][j] + DBL_MIN;
    }
    s->rest_pull[i] /= s->pull[i] + DBL_MIN;
    s->own[i] = simd->dot(rest, s->factor[i], s->runs);
  }
}

static void multiply_in(latin *s) {
  for (size_t i = 0; i < s->runs; i++) {
    double *const rest = s->rest + i * s->stride;
    for (size_t j = 0; j < s->runs; j++) {
      rest[j] *= s->factor[i][j];
    }
    s->rest_pull[i] *= s->pull[i];
  }
}

static latin latin_create(const runtime *rt, const latin_problem *p) {
  const size_t runs = p->k->x.count;
  const size_t dims = p->k->x.dims;
  /* An odd number of cache lines in a row spreads a column over the whole cache. */
  const size_t stride = whole_tiles(runs) + 8;
  latin s = {.runs = runs,
             .stride = stride,
             .columns = ZEROS(rt, double, (dims * stride)),
             .pulls = ZEROS(rt, double, (dims * stride)),
             .rest = ALLOCATE(rt, double, (runs * stride)),
             .rest_pull = ALLOCATE(rt, double, runs),
             .factor = ALLOCATE(rt, double *, runs),
             .own = ALLOCATE(rt, double, runs)};
  double *const factors = ALLOCATE(rt, double, (runs * stride));
  for (size_t i = 0; i < runs; i++) {
    s.factor[i] = factors + i * stride;
    s.rest_pull[i] = 1;
    for (size_t j = 0; j < runs; j++) {
      s.rest[i * stride + j] = 1;
    }
    for (size_t c = 0; c < dims; c++) {
      s.columns[c * stride + i] = p->k->x.values[i * dims + c];
      s.pulls[c * stride + i] = p->embedding[i * dims + c];
    }
  }
  for (size_t c = 0; c < dims; c++) {
    load_column(&s, p->k, c);
    multiply_in(&s);
    runtime_poll(rt, (double)(runs * runs));
  }
  for (size_t i = 0; i < runs; i++) {
    double row = (double)runs * (p->energy - 2 * s.rest_pull[i]);
    for (size_t j = 0; j < runs; j++) {
      row += s.rest[i * stride + j];
    }
    s.score += row;
  }
  return s;
}

static double swap_change(const latin *s, size_t a, size_t b) {
  const double *const ra = s->rest + a * s->stride;
  const double *const rb = s->rest + b * s->stride;
  const double *const fa = s->factor[a];
  const double *const fb = s->factor[b];
  const double all =
      simd->dot(ra, fb, s->runs) + simd->dot(rb, fa, s->runs) - s->own[a] - s->own[b];
  const double pair = (ra[a] - rb[a]) * (fb[a] - fa[a]) + (ra[b] - rb[b]) * (fb[b] - fa[b]);
  const double pull = (s->rest_pull[a] - s->rest_pull[b]) * (s->pull[b] - s->pull[a]);
  return 2 * (all - pair - (double)s->runs * pull) + (ra[a] - rb[b]) * (fb[b] - fa[a]);
}

static void make_swap(latin *s, size_t a, size_t b) {
  const double *const ra = s->rest + a * s->stride;
  const double *const rb = s->rest + b * s->stride;
  for (size_t j = 0; j < s->runs; j++) {
    double *const row = s->factor[j];
    s->own[j] += (ra[j] - rb[j]) * (row[b] - row[a]);
    swap(row, a, b);
  }
  double *const kept = s->factor[a];
  s->factor[a] = s->factor[b];
  s->factor[b] = kept;
  s->own[a] = simd->dot(ra, s->factor[a], s->runs);
  s->own[b] = simd->dot(rb, s->factor[b], s->runs);
  swap(s->values, a, b);
  swap(s->pull, a, b);
}

/* Swaps between close ranks are the likeliest to help, so each scale of distance is tried about as
 * often as any other. */
static void visit(latin *s, const latin_problem *p, double temperature, rng *stream, int *holders) {
  size_t scales = 1;
  while ((size_t)4 << scales < p->movable) {
    scales++;
  }
  for (size_t tried = 0; tried < p->swaps; tried++) {
    const size_t reach = ceil_div(p->movable / 2, (size_t)1 << rng_below(stream, scales));
    const size_t from = rng_below(stream, p->movable);
    const size_t ahead = from + 1 + rng_below(stream, reach);
    const size_t to = ahead < p->movable ? ahead : ahead - p->movable;
    const size_t a = (size_t)holders[from];
    const size_t b = (size_t)holders[to];
    if (s->values[a] == s->values[b]) {
      continue;
    }
    const double change = swap_change(s, a, b);
    if (change < 0 ||
        (change < 10 * temperature && change < -temperature * log(rng_uniform(stream)))) {
      make_swap(s, a, b);
      s->score += change;
      holders[from] = (int)b;
      holders[to] = (int)a;
    }
  }
}

void latin_anneal(const runtime *rt, const latin_problem *p, rng *stream, int *holders) {
  latin s = latin_create(rt, p);
  const size_t dims = p->k->x.dims;
  for (size_t round = 0; round < p->rounds; round++) {
    const bool last = round + 1 + p->rounds / 50 >= p->rounds;
    const double heat = last ? 0 : p->hot * pow(p->cold / p->hot, fraction(round, p->rounds));
    for (size_t c = 0; c < dims; c++) {
      load_column(&s, p->k, c);
      divide_out(&s);
      visit(&s, p, heat * s.score / (double)(s.runs * dims), stream, holders + c * p->movable);
      multiply_in(&s);
      runtime_poll(rt, 0.25 * (double)(p->swaps * (100 + s.runs) + 8 * s.runs * s.runs));
    }
  }
}
