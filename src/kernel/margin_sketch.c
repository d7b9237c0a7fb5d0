#include "kernel/margin_sketch.h"

static size_t line_count(const kernel *k) {
  return k->margins->lines;
}

static moment_set moments_kept(const kernel *k) {
  return line_count(k) > 1 ? ALL_MOMENTS : MEANS;
}

static size_t category_count(const kernel *k) {
  return has_column_terms(k) ? k->x.coded : 0;
}

static double line_weight(const kernel *k, size_t line) {
  const margin_weights *const weights = &k->margins->weights;
  return line + 1 < line_count(k) ? weights->columns_f64[line] : weights->radius;
}

size_t sketch_size(const kernel *k) {
  return moments_size(k, moments_kept(k)) + (line_count(k) + category_count(k)) * KNOTS;
}

sketcher sketcher_create(const runtime *rt, const kernel *k) {
  return (sketcher){.k = k,
                    .rows = chunk_create(rt, k),
                    .potentials = ALLOCATE(rt, double, line_count(k) * KNOTS)};
}

/* For each row of a chunk: the knot below it, and its share of the way to the next. */
typedef struct {
  size_t knot[CHUNK];
  double share[CHUNK];
} places;

/* Several rows take each step of the bisection together, so that none waits for the one before. */
static void locate(const sketcher *s, size_t line, places *p) {
  enum { TOGETHER = 8 };
  const double *const knots = s->k->margins->knots + line * KNOTS;
  const double *const values =
      line + 1 < line_count(s->k) ? s->rows.lifted + line * CHUNK : s->rows.radii;
  for (size_t first = 0; first < CHUNK; first += TOGETHER) {
    const double *below[TOGETHER];
#pragma GCC unroll 8
    for (size_t i = 0; i < TOGETHER; i++) {
      below[i] = knots;
    }
    for (size_t step = KNOTS / 2; step > 0; step /= 2) {
#pragma GCC unroll 8
      for (size_t i = 0; i < TOGETHER; i++) {
        below[i] += step * (size_t)(below[i][step] <= values[first + i]);
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < TOGETHER; i++) {
      p->knot[first + i] = min_size((size_t)(below[i] - knots), KNOTS - 2);
    }
  }
  for (size_t i = 0; i < CHUNK; i++) {
    const double *const around = knots + p->knot[i];
    const double share = (values[i] - around[0]) / (around[1] - around[0] + 1e-200);
    const double positive = share > 0 ? share : 0;
    p->share[i] = positive < 1 ? positive : 1;
  }
}

/* Where row i of the chunk counts for a category, past the moments. */
static size_t code_place(const sketcher *s, size_t category, size_t i) {
  const double code = kernel_point(s->k, s->rows.rows[i])[numeric_dims(&s->k->x) + category];
  return (line_count(s->k) + category) * KNOTS + (size_t)(int64_t)code % KNOTS;
}

static void add_parts(const runtime *rt, sketcher *s, const measure *m, bool brief,
                      double *sketch) {
  const chunk *const c = &s->rows;
  double *const counts = sketch + moments_size(s->k, moments_kept(s->k));
  places p;
  for (size_t from = 0; from < m->count; from += CHUNK) {
    chunk_load(rt, &s->rows, s->k, m, from);
    add_moments(s->k, brief ? MEANS : moments_kept(s->k), c, sketch);
    for (size_t line = brief ? line_count(s->k) - 1 : 0; line < line_count(s->k); line++) {
      if (line_weight(s->k, line) == 0) {
        continue;
      }
      locate(s, line, &p);
      for (size_t i = 0; i < c->count; i++) {
        double *const around = counts + line * KNOTS + p.knot[i];
        around[0] += c->weights[i] * (1 - p.share[i]);
        around[1] += c->weights[i] * p.share[i];
      }
    }
    for (size_t category = 0; category < category_count(s->k); category++) {
      for (size_t i = 0; i < c->count; i++) {
        counts[code_place(s, category, i)] += c->weights[i];
      }
    }
  }
}

void add_sketch(const runtime *rt, sketcher *s, const measure *m, double *sketch) {
  add_parts(rt, s, m, false, sketch);
}

void add_brief_sketch(const runtime *rt, sketcher *s, const measure *m, double *sketch) {
  add_parts(rt, s, m, true, sketch);
}

/* Where the total weight is 0, the slope of a line's potential is -2 times the weight below. */
static void set_potentials(const sketcher *s, const double *counts) {
  const margin_terms *const terms = s->k->margins;
  for (size_t line = 0; line < line_count(s->k); line++) {
    const double weight = line_weight(s->k, line);
    double below = 0;
    s->potentials[line * KNOTS] = 0;
    for (size_t at = line * KNOTS; at + 1 < (line + 1) * KNOTS; at++) {
      below += counts[at];
      s->potentials[at + 1] =
          s->potentials[at] - 2 * weight * below * (terms->knots[at + 1] - terms->knots[at]);
    }
  }
}

void add_sketch_potential(const runtime *rt, sketcher *s, const double *sketch, const int *rows,
                          size_t count, double *out) {
  const chunk *const c = &s->rows;
  const double *const counts = sketch + moments_size(s->k, moments_kept(s->k));
  const measure at = {rows, NULL, count, 1};
  places p;
  set_potentials(s, counts);
  for (size_t from = 0; from < count; from += CHUNK) {
    chunk_load(rt, &s->rows, s->k, &at, from);
    add_moment_potential(s->k, moments_kept(s->k), sketch, c, out + from);
    for (size_t line = 0; line < line_count(s->k); line++) {
      if (line_weight(s->k, line) == 0) {
        continue;
      }
      locate(s, line, &p);
      for (size_t i = 0; i < c->count; i++) {
        const double *const around = s->potentials + line * KNOTS + p.knot[i];
        out[from + i] += around[0] + p.share[i] * (around[1] - around[0]);
      }
    }
    for (size_t category = 0; category < category_count(s->k); category++) {
      const double weight = s->k->margins->weights.columns_f64[numeric_dims(&s->k->x) + category];
      for (size_t i = 0; i < c->count; i++) {
        out[from + i] += weight * counts[code_place(s, category, i)];
      }
    }
  }
}
