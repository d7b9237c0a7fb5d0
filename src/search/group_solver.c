#include "search/group_solver.h"

#include "kernel/group_sums.h"
#include "search/group_search.h"

#include <string.h>

typedef struct {
  const group_plan *plan;
  double *totals; /* of all blocks so far, and of the start in the others */
  double *sums;   /* scratch, kept at 0 */
} workspace;

static void *create(const runtime *rt, const void *settings, const subset_problem *p,
                    const capacity *most, rng stream) {
  (void)p, (void)most, (void)stream;
  const group_plan *const plan = settings;
  workspace *const w = ALLOCATE(rt, workspace, 1);
  *w = (workspace){plan, ZEROS(rt, double, plan->limits.count),
                   ZEROS(rt, double, plan->limits.count)};
  add_scaled(w->totals, 1, plan->totals, plan->limits.count);
  return w;
}

static double *landmark_gram(const runtime *rt, const block *b, const grouping *groups) {
  const grouping landmarks = grouping_of(rt, b->residual.rows, b->residual.count, NULL);
  double *const sums = ZEROS(rt, double, groups->count *landmarks.count);
  group_sums(rt, b->whole->k, groups, &landmarks, sums);
  return sums;
}

/* The Gram matrix of the groups, and the gradient of the value at `share`. That comes from the
 * target's embedding if it is known, and else from the residual. */
static void set_objective(const runtime *rt, const group_plan *plan, const block *b,
                          const grouping *groups, group_problem *p) {
  const double *const embedding = b->whole->target.embedding;
  const size_t count = groups->count;
  const size_t width = b->residual.count;
  double *const gram = ZEROS(rt, double, (count * count));
  double *const linear = ZEROS(rt, double, count);
  double *const potentials = embedding ? NULL : landmark_gram(rt, b, groups);
  const bool exact = embedding || b->target.count <= plan->exact_rows;
  if (exact) {
    search_group_sums(rt, b->whole->k, groups, gram);
  } else {
    nystrom_gram(rt, b->landmarks, potentials, count, gram);
  }
  for (size_t g = 0; g < count; g++) {
    if (embedding) {
      linear[g] = simd->dot(gram + g * count, p->share, count);
      for (size_t i = groups->first[g]; i < groups->first[g + 1]; i++) {
        linear[g] -= (double)b->whole->n * embedding[groups->rows[i]];
      }
      continue;
    }
    linear[g] = simd->dot(potentials + g * width, b->residual.weights, width);
  }
  p->gram = gram;
  p->linear_term = linear;
}

/* A group's terms are the sums of those of its rows. */
static void set_terms(const runtime *rt, const workspace *w, const grouping *groups,
                      group_problem *p) {
  const limit_set *const a = &w->plan->limits;
  term *const terms = ALLOCATE(rt, term, groups->first[groups->count] * a->terms);
  size_t *const first = ZEROS(rt, size_t, groups->count + 2);
  size_t count = 0;
  for (size_t g = 0; g < groups->count; g++) {
    for (size_t i = groups->first[g]; i < groups->first[g + 1]; i++) {
      add_terms(a, groups->rows[i], 1, w->sums);
    }
    for (size_t i = groups->first[g] * a->terms; i < groups->first[g + 1] * a->terms; i++) {
      const size_t bound =
          (size_t)a->bound[(size_t)groups->rows[i / a->terms] * a->terms + i % a->terms];
      if (w->sums[bound] != 0) {
        terms[count++] = (term){bound, w->sums[bound]};
        w->sums[bound] = 0;
      }
    }
    first[g + 1] = first[g + 2] = count;
  }
  p->terms = terms;
  p->first = first;
}

static bool solve(const runtime *rt, void *state, const block *b, rng *stream, solution out) {
  workspace *const w = state;
  const group_plan *const plan = w->plan;
  const double started = runtime_seconds();
  const grouping groups = grouping_of(rt, b->target.rows, b->target.count, plan->group);
  double *const sizes = ALLOCATE(rt, double, groups.count);
  double *const share = ALLOCATE(rt, double, groups.count);
  int *const taken = ALLOCATE(rt, int, groups.count);
  for (size_t g = 0; g < groups.count; g++) {
    sizes[g] = (double)(groups.first[g + 1] - groups.first[g]);
    share[g] = b->mass * b->target.weights[groups.first[g]];
    taken[g] = plan->taken[groups.rows[groups.first[g]]];
  }
  group_problem p = {.count = groups.count,
                     .sizes = sizes,
                     .share = share,
                     .bounds = plan->limits.count,
                     .low = plan->limits.low,
                     .high = plan->limits.high,
                     .totals = w->totals};
  set_objective(rt, plan, b, &groups, &p);
  set_terms(rt, w, &groups, &p);
  const double work = fmin(plan->base_work + plan->row_work * (double)b->target.count,
                           plan->pair_work * (double)(p.count * p.count));
  const group_effort effort = {work, plan->cooling, plan->stiffness, plan->most_price};
  group_search(rt, &p, &effort, stream, taken);
  for (size_t i = 0; i < b->target.count; i++) {
    const int row = groups.rows[i];
    add_terms(&plan->limits, row, taken[groups.owner[i]] - plan->taken[row], w->totals);
    if (taken[groups.owner[i]]) {
      *out.rows++ = row;
    }
  }
  out.seconds[0] += runtime_seconds() - started;
  return true;
}

block_solver group_solver(const group_plan *plan) {
  return (block_solver){.stages = 1, .settings = plan, .create = create, .solve = solve};
}
