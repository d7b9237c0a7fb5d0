/* A slice uses |x - y| = c E|theta . (x - y)|, and measures the projected gap by the thresholds
 * that fall inside it. They lie on a randomly shifted grid, which keeps the estimate unbiased and
 * needs no sort. The grid is even in the signed root of the projection, so that a few outliers do
 * not take all of it. */
#include "kernel/random_features.h"

#include "kernel/spectrum.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { CHUNK = 64, MIN_CELLS = 64, MAX_CELLS = 1024 };

static bool is_sliced(const features *f) {
  return FAMILIES[f->k->family].features == SLICES;
}

features features_copy(const runtime *rt, const features *original) {
  features f = *original;
  for (size_t g = 0; g < MAX_GROUPS; g++) {
    f.group[g].directions = ALLOCATE(rt, double, f.n_dims *DIRECTIONS);
  }
  return f;
}

static double squared_norm(const point_set *x, int row) {
  if (x->sparse) {
    const sparse_vector point = sparse_point(x, row);
    return simd->dot(point.value, point.value, point.count);
  }
  return simd->dot(point_at(x, row), point_at(x, row), numeric_dims(x));
}

features features_create(const runtime *rt, const kernel *k, size_t points, bool favour_tail) {
  features f = {.k = k, .favour_tail = favour_tail};
  const size_t numeric = numeric_dims(&k->x);
  f.cells = is_sliced(&f) ? min_size(MAX_CELLS, max_size(MIN_CELLS, points / 2)) : 2;
  f.first_level = ZEROS(rt, size_t, k->x.coded + 1);
  double squared_radius = DBL_MIN;
  for (size_t row = 0; row < k->x.count; row++) {
    const double squared = squared_norm(&k->x, (int)row);
    squared_radius = squared > squared_radius ? squared : squared_radius;
    for (size_t c = 0; c < k->x.coded; c++) {
      const double code = kernel_point(k, (int)row)[numeric + c];
      f.first_level[c + 1] = max_size(f.first_level[c + 1], (size_t)code + 1);
    }
  }
  f.radius = sqrt(squared_radius);
  f.first_level[0] = numeric;
  for (size_t c = 0; c < k->x.coded; c++) {
    f.first_level[c + 1] += f.first_level[c];
  }
  f.n_dims = f.first_level[k->x.coded];
  return features_copy(rt, &f);
}

/* 1 / E|theta . e| for theta uniform on the sphere, by the recurrence in the dimension. */
static double slice_factor(size_t n_dims) {
  double factor = n_dims % 2 ? 1 : PI / 2;
  for (size_t d = 2 - n_dims % 2; d < n_dims; d += 2) {
    factor *= fraction(d + 1, d);
  }
  return factor;
}

/* Draws a direction of the given length, and returns a bound on its projections. */
static double draw_direction(const features *f, double length, rng *stream, double *direction) {
  double squared = DBL_MIN;
  double numeric_squared = 0;
  for (size_t d = 0; d < f->n_dims; d++) {
    direction[d * DIRECTIONS] = rng_normal(stream);
    squared += direction[d * DIRECTIONS] * direction[d * DIRECTIONS];
    numeric_squared = d < numeric_dims(&f->k->x) ? squared : numeric_squared;
  }
  const double factor = length / sqrt(squared);
  for (size_t d = 0; d < numeric_dims(&f->k->x); d++) {
    direction[d * DIRECTIONS] *= factor;
  }
  double bound = f->radius * (factor * sqrt(numeric_squared) + 1e-9);
  for (size_t c = 0; c < f->k->x.coded; c++) {
    double largest = 0;
    for (size_t d = f->first_level[c]; d < f->first_level[c + 1]; d++) {
      direction[d * DIRECTIONS] *= factor * sqrt(f->k->x.mismatch[c] / 2);
      largest = fmax(largest, fabs(direction[d * DIRECTIONS]));
    }
    bound += largest;
  }
  return bound;
}

void features_draw(features *f, size_t groups, rng *stream) {
  const double slice_length = slice_factor(f->n_dims);
  f->groups = groups;
  for (size_t i = 0; i < groups * DIRECTIONS; i++) {
    feature_group *const group = f->group + i / DIRECTIONS;
    const size_t lane = i % DIRECTIONS;
    double length = slice_length;
    group->weight[lane] = 1;
    if (!is_sliced(f)) {
      length = spectrum_draw(f->k, f->n_dims, f->favour_tail ? lane % RUNGS : 0, stream,
                             f->favour_tail ? group->weight + lane : NULL) /
               (2 * PI);
    }
    const double bound = draw_direction(f, length, stream, group->directions + lane);
    group->reach[lane] = 1.000001 * sqrt(bound);
    group->jitter[lane] = rng_uniform(stream);
  }
}

size_t features_sketch_size(const features *f) {
  return MAX_GROUPS * f->cells * DIRECTIONS;
}

static double grid_step(const features *f, const feature_group *group, size_t lane) {
  return 2 * group->reach[lane] / (double)(f->cells - 1);
}

/* The threshold above a cell stands for the length |first + cell * rise|. */
typedef struct {
  double first[DIRECTIONS], rise[DIRECTIONS];
} thresholds;

static thresholds thresholds_of(const features *f, const feature_group *group, double factor) {
  thresholds t;
  for (size_t lane = 0; lane < DIRECTIONS; lane++) {
    const double step = grid_step(f, group, lane);
    t.first[lane] = factor * 2 * step * ((1 - group->jitter[lane]) * step - group->reach[lane]);
    t.rise[lane] = factor * 2 * step * step;
  }
  return t;
}

static double threshold_length(const thresholds *t, size_t lane, double cell) {
  return fabs(t->first[lane] + cell * t->rise[lane]);
}

/* The features of up to CHUNK rows: cosines and sines, or positions in the sketch. */
typedef struct {
  double cosine[CHUNK * DIRECTIONS], sine[CHUNK * DIRECTIONS];
  int cell[CHUNK * DIRECTIONS];
} chunk;

static void add_lanes(const double *restrict values, double weight, double *restrict sums) {
#pragma GCC unroll 8
  for (size_t lane = 0; lane < DIRECTIONS; lane++) {
    sums[lane] += weight * values[lane];
  }
}

static void project_row(const features *f, const double *directions, int row, double *out) {
  const point_set *const x = &f->k->x;
  if (x->sparse) {
    const sparse_vector point = sparse_point(x, row);
    memset(out, 0, DIRECTIONS * sizeof(double));
    for (size_t e = 0; e < point.count; e++) {
      add_lanes(directions + (size_t)point.at[e] * DIRECTIONS, point.value[e], out);
    }
    return;
  }
  const double *const point = point_at(x, row);
  simd->project(point, numeric_dims(x), directions, out);
  for (size_t c = 0; c < x->coded; c++) {
    const size_t level = f->first_level[c] + (size_t)point[numeric_dims(x) + c];
    add_scaled(out, 1, directions + level * DIRECTIONS, DIRECTIONS);
  }
}

static void compute_chunk(const features *f, const feature_group *group, const measure *m,
                          size_t first, size_t count, chunk *out) {
  double projected[CHUNK * DIRECTIONS];
  for (size_t i = 0; i < count; i++) {
    project_row(f, group->directions, measure_row(m, first + i), projected + i * DIRECTIONS);
  }
  if (!is_sliced(f)) {
    simd->sin_cos(projected, count * DIRECTIONS, out->sine, out->cosine);
    return;
  }
  simd->signed_root(projected, count * DIRECTIONS);
  double density[DIRECTIONS];
  double offset[DIRECTIONS];
  for (size_t lane = 0; lane < DIRECTIONS; lane++) {
    density[lane] = 1 / grid_step(f, group, lane);
    offset[lane] = group->reach[lane] * density[lane] + group->jitter[lane];
  }
  for (size_t at = 0; at < count * DIRECTIONS; at += DIRECTIONS) {
    for (int lane = 0; lane < DIRECTIONS; lane++) {
      const double place = (projected + at)[lane] * density[lane] + offset[lane];
      (out->cell + at)[lane] = (int)place * DIRECTIONS + lane;
    }
  }
}

typedef struct {
  const features *f;
  const measure *m;
  size_t from, to;
  double *sketch, *out;
} pass;

static double *group_sums(const pass *p, size_t group) {
  return p->sketch + group * p->f->cells * DIRECTIONS;
}

static void add_slices(const int *cell, double weight, double *sums) {
#pragma GCC unroll 8
  for (size_t lane = 0; lane < DIRECTIONS; lane++) {
    sums[cell[lane]] += weight;
  }
}

static void add_group(void *job, size_t group, size_t thread) {
  (void)thread;
  const pass *const p = job;
  const bool sliced = is_sliced(p->f);
  double *const sums = group_sums(p, group);
  chunk values;
  for (size_t first = p->from; first < p->to; first += CHUNK) {
    const size_t count = min_size(CHUNK, p->to - first);
    compute_chunk(p->f, p->f->group + group, p->m, first, count, &values);
    for (size_t i = 0; i < count; i++) {
      const double weight = measure_weight(p->m, first + i);
      if (sliced) {
        add_slices(values.cell + i * DIRECTIONS, weight, sums);
      } else {
        add_lanes(values.cosine + i * DIRECTIONS, weight, sums);
        add_lanes(values.sine + i * DIRECTIONS, weight, sums + DIRECTIONS);
      }
    }
  }
}

static double read_slices(const int *cell, const double *sums) {
  double sum = 0;
#pragma GCC unroll 8
  for (size_t lane = 0; lane < DIRECTIONS; lane++) {
    sum += sums[cell[lane]];
  }
  return sum;
}

static double read_waves(const double *cosine, const double *sine, const double *sums) {
  double sum = 0;
#pragma GCC unroll 8
  for (size_t lane = 0; lane < DIRECTIONS; lane++) {
    sum += sums[lane] * cosine[lane] + sums[DIRECTIONS + lane] * sine[lane];
  }
  return sum;
}

static void apply_chunk(void *job, size_t index, size_t thread) {
  (void)thread;
  const pass *const p = job;
  const bool sliced = is_sliced(p->f);
  const size_t first = p->from + index * CHUNK;
  const size_t count = min_size(CHUNK, p->to - first);
  chunk values;
  for (size_t group = 0; group < p->f->groups; group++) {
    const double *const sums = group_sums(p, group);
    compute_chunk(p->f, p->f->group + group, p->m, first, count, &values);
    for (size_t i = 0; i < count; i++) {
      const size_t at = i * DIRECTIONS;
      p->out[first + i] += sliced ? read_slices(values.cell + at, sums)
                                  : read_waves(values.cosine + at, values.sine + at, sums);
    }
  }
}

/* Tasks are groups while adding and chunks of rows while applying, so no two write one sum. */
static void run_pass(const runtime *rt, pass *p) {
  const double row_work = (double)(p->f->groups * (12 + stored_dims(&p->f->k->x)));
  /* While adding, all groups read the same rows, so those should stay in cache. */
  const size_t between_polls = max_size(CHUNK, (size_t)((p->out ? 5e7 : 5e5) / row_work));
  for (p->from = 0; p->from < p->m->count; p->from = p->to) {
    p->to = min_size(p->from + between_polls, p->m->count);
    const size_t rows = p->to - p->from;
    parallel_for(rt, p->out ? ceil_div(rows, CHUNK) : p->f->groups, (double)rows * row_work,
                 p->out ? apply_chunk : add_group, p);
  }
}

void features_add(const runtime *rt, const features *f, const measure *m, double *sketch) {
  pass p = {.f = f, .m = m, .sketch = sketch};
  run_pass(rt, &p);
}

void features_norms(const features *f, const double *sketch, double *norms) {
  for (size_t g = 0; g < f->groups; g++) {
    const thresholds t = thresholds_of(f, f->group + g, 2);
    double below[DIRECTIONS] = {0};
    double norm = 0;
    for (size_t cell = 0; cell < f->cells; cell++) {
      const double *const sums = sketch + (g * f->cells + cell) * DIRECTIONS;
      for (size_t lane = 0; lane < DIRECTIONS; lane++) {
        below[lane] += sums[lane];
        norm += is_sliced(f) ? threshold_length(&t, lane, (double)cell) * below[lane] * below[lane]
                             : f->group[g].weight[lane] * sums[lane] * sums[lane];
      }
    }
    norms[g] = norm / DIRECTIONS;
  }
}

/* Replaces the weight in each cell by `factor` times the product with -|x - y| there. */
static void integrate_slices(const features *f, const feature_group *group, double factor,
                             double *sums) {
  const thresholds t = thresholds_of(f, group, factor);
  const size_t cells = f->cells;
  double below[DIRECTIONS] = {0};
  double passed[DIRECTIONS] = {0};
  for (size_t cell = 0; cell < cells; cell++) {
    double *const row = sums + cell * DIRECTIONS;
    for (size_t lane = 0; lane < DIRECTIONS; lane++) {
      below[lane] += row[lane];
      row[lane] = -2 * passed[lane];
      passed[lane] += threshold_length(&t, lane, (double)cell) * below[lane];
    }
  }
  for (size_t cell = 0; cell < cells; cell++) {
    add_lanes(passed, 1, sums + cell * DIRECTIONS);
  }
}

void features_apply(const runtime *rt, const features *f, double *sketch, double factor,
                    const measure *at, double *out) {
  pass p = {.f = f, .m = at, .sketch = sketch, .out = out};
  for (size_t g = 0; g < f->groups; g++) {
    double *const sums = group_sums(&p, g);
    if (is_sliced(f)) {
      integrate_slices(f, f->group + g, factor / DIRECTIONS, sums);
    }
    for (size_t i = 0; !is_sliced(f) && i < f->cells * DIRECTIONS; i++) {
      sums[i] *= factor * f->group[g].weight[i % DIRECTIONS] / DIRECTIONS;
    }
  }
  run_pass(rt, &p);
}
