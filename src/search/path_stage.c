#include "search/path_stage.h"

#include <math.h>

path_workspace path_create(const runtime *rt, const kernel *k, const path_plan *plan,
                           size_t candidates) {
  path_workspace r = {.plan = plan,
                      .descent = descent_create(rt, candidates),
                      .gram =
                          ALLOCATE(rt, double, plan->features > 0 ? 0 : (candidates * candidates)),
                      .embedding = ALLOCATE(rt, double, candidates),
                      .weights = ALLOCATE(rt, double, candidates),
                      .vertex = ALLOCATE(rt, double, candidates),
                      .slope = ALLOCATE(rt, double, candidates),
                      .slots = ALLOCATE(rt, int, candidates)};
  if (plan->opening < plan->steps) {
    r.newton = newton_create(rt, candidates, candidates);
  }
  if (plan->features > 0) {
    const features basis = features_create(rt, k, 256, false);
    r.noisy = stochastic_create(rt, &basis, plan->features, candidates);
  }
  return r;
}

/* The subset knows the slope at its own vertex, and the rest follows from K. */
static weight_gradient prepare_gradient(working_set *w, path_workspace *r) {
  const subset *const s = &w->part;
  const size_t count = s->points.count;
  for (size_t j = 0; j < count; j++) {
    r->vertex[j] = s->barred[j] > 0;
    r->slope[j] = (double)s->cost[j] - (double)s->diagonal[j] / 2;
    r->embedding[j] = -r->slope[j];
  }
  if (r->plan->features > 0) {
    r->noisy.stream = (rng){rng_bits(r->stream)};
    r->noisy.rows = s->points.rows;
    r->noisy.anchor = r->vertex;
    r->noisy.at_anchor = r->slope;
    return (weight_gradient){.size = count, .noisy = &r->noisy};
  }
  for (size_t i = 0; i < count; i++) {
    const float *const row = working_set_row(w, i);
    for (size_t j = 0; j < count; j++) {
      r->gram[i * count + j] = (double)row[j];
    }
    add_scaled(r->embedding, r->vertex[i], r->gram + i * count, count);
  }
  return (weight_gradient){.size = count, .embedding = r->embedding, .gram = r->gram};
}

static bool is_vertex(const double *weights, size_t count, size_t n_pick) {
  return simd->dot(weights, weights, count) > (double)n_pick - 0.05;
}

static void follow_path(const runtime *rt, const working_set *w, path_workspace *r,
                        weight_gradient slope) {
  const subset *const s = &w->part;
  const path_plan *const plan = r->plan;
  const size_t count = s->points.count;
  descent_problem problem = {.gradient = slope,
                             .set = {.size = count, .cap = 1, .total = (double)s->size},
                             .max_iterations = plan->iterations};
  descent_reset(&r->descent, count);
  /* The start leans to the members, and is uneven since equal weights would be stationary. */
  for (size_t j = 0; j < count; j++) {
    const double even = fraction(s->size, count) * (0.8 + 0.4 * rng_uniform(r->stream));
    r->weights[j] = 0.7 * r->vertex[j] + 0.3 * even;
  }
  project_simplex(r->weights, &problem.set, &r->descent.prox);
  const double ratio = plan->ratio < 0 ? 0.05 / (double)s->size : plan->ratio * r->n;
  for (size_t step = 0; step < plan->steps && !is_vertex(r->weights, count, s->size); step++) {
    problem.lambda1 = plan->lambda1[step] * (plan->relative ? w->spacing : 1);
    problem.tolerance = plan->tolerance * problem.lambda1;
    if (step < plan->opening) {
      problem.lambda2 = ratio * problem.lambda1;
      descend(rt, &problem, &r->descent, r->weights);
    } else {
      problem.lambda2 = 0;
      descend_newton(rt, &problem, &r->newton, r->weights);
    }
  }
}

/* Makes the heaviest candidates the members. */
static void round_weights(working_set *w, const double *weights, prox_workspace *work,
                          int *entering) {
  const subset *const s = &w->part;
  const size_t count = s->points.count;
  for (size_t j = 0; j < count; j++) {
    work->order[j] = (keyed){weights[j], j};
  }
  sort_decreasing(work->order, count, work->scratch);
  size_t swaps = 0;
  for (size_t rank = 0; rank < s->size; rank++) {
    entering[swaps] = (int)work->order[rank].index;
    swaps += work->order[rank].index >= s->size;
  }
  for (size_t rank = s->size; rank < count; rank++) {
    if (work->order[rank].index < s->size) {
      working_set_swap(w, work->order[rank].index, (size_t)entering[--swaps]);
    }
  }
}

void relax_working_set(const runtime *rt, working_set *w, void *context) {
  path_workspace *const r = context;
  subset *const s = &w->part;
  const weight_gradient slope = prepare_gradient(w, r);
  if (!isfinite(simd->dot(r->embedding, r->embedding, s->points.count) + w->spacing)) {
    return;
  }
  follow_path(rt, w, r, slope);
  round_weights(w, r->weights, &r->descent.prox, r->slots);
  if (s->value >= 0) {
    for (size_t i = 0; i < s->size; i++) {
      s->members[i] = (int)i;
    }
    s->value = 0;
  }
}
