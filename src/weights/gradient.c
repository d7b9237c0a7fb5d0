#include "weights/gradient.h"

#include <string.h>

enum { STRIPE = 512, GATHERED = 64 };

static void set_negated(double *out, const double *values, size_t size) {
  memset(out, 0, size * sizeof(double));
  add_scaled(out, -1, values, size);
}

typedef struct {
  const dense_state *state;
  const measure *m;
  double *out;
} dense_job;

static void dense_stripe(void *job, size_t stripe, size_t thread) {
  (void)thread;
  const dense_job *const j = job;
  const measure m = *j->m;
  const size_t size = j->state->size;
  const size_t from = stripe * STRIPE;
  const double *columns[GATHERED];
  double factors[GATHERED];
  for (size_t next = 0; next < m.count;) {
    size_t count = 0;
    for (; count < GATHERED && next < m.count; next++) {
      columns[count] = j->state->gram + (size_t)measure_row(&m, next) * size + from;
      factors[count] = measure_weight(&m, next);
      count += factors[count] != 0;
    }
    simd->combine(j->out + from, columns, factors, count, min_size(STRIPE, size - from));
  }
}

static void add_dense(const runtime *rt, const void *state, const measure *m, double *out) {
  dense_job job = {state, m, out};
  const size_t size = job.state->size;
  parallel_for(rt, ceil_div(size, STRIPE), 0.1 * (double)(size * m->count), dense_stripe, &job);
}

static void compute_dense(const runtime *rt, void *state, const double *weights, double *out) {
  const dense_state *const s = state;
  set_negated(out, s->embedding, s->size);
  add_dense(rt, s, &(measure){NULL, weights, s->size, 1}, out);
}

gradient dense_gradient(dense_state *state) {
  return (gradient){compute_dense, state, add_dense, state->embedding, NULL};
}

static void add_matrix_free(const runtime *rt, const void *state, const measure *m, double *out) {
  const matrix_free_state *const s = state;
  add_product(rt, s->k, m, &s->points, out);
}

static void compute_matrix_free(const runtime *rt, void *state, const double *weights,
                                double *out) {
  const matrix_free_state *const s = state;
  set_negated(out, s->embedding, s->points.count);
  add_matrix_free(rt, s, &(measure){NULL, weights, s->points.count, 1}, out);
}

gradient matrix_free_gradient(matrix_free_state *state) {
  return (gradient){compute_matrix_free, state, add_matrix_free, state->embedding, NULL};
}

stochastic_state stochastic_create(const runtime *rt, const features *basis, size_t draws,
                                   size_t capacity) {
  return (stochastic_state){.basis = features_copy(rt, basis),
                            .draws = draws,
                            .difference = ALLOCATE(rt, double, capacity),
                            .sketch = ALLOCATE(rt, double, features_sketch_size(basis))};
}

static void compute_stochastic(const runtime *rt, void *state, const double *weights, double *out) {
  stochastic_state *const s = state;
  const measure difference = {s->rows, s->difference, s->size, 1};
  for (size_t i = 0; i < s->size; i++) {
    s->difference[i] = weights[i] - s->anchor[i];
    out[i] = s->at_anchor ? s->at_anchor[i] : 0;
  }
  const size_t groups = ceil_div(s->draws, DIRECTIONS);
  for (size_t done = 0; done < groups; done += MAX_GROUPS) {
    features_draw(&s->basis, min_size(MAX_GROUPS, groups - done), &s->stream);
    memset(s->sketch, 0, features_sketch_size(&s->basis) * sizeof(double));
    features_add(rt, &s->basis, &difference, s->sketch);
    features_apply(rt, &s->basis, s->sketch, fraction(1, groups), &difference, out);
  }
}

gradient stochastic_gradient(stochastic_state *state) {
  return (gradient){.compute = compute_stochastic, .state = state, .anchor = state->anchor};
}
