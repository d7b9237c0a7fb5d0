#include "search/group_solver.h"

#include "kernel/group_sums.h"
#include "search/group_search.h"

#include <string.h>

typedef struct {
  const group_plan *plan;
  double *lacking; /* each stratum's quota less its rows so far */
  size_t *local;   /* each stratum's place among those of the block, from 1, or else 0 */
} workspace;

static void *create(const runtime *rt, const void *settings, const subset_problem *p,
                    const capacity *most, rng stream) {
  (void)p, (void)most, (void)stream;
  const group_plan *const plan = settings;
  workspace *const w = ALLOCATE(rt, workspace, 1);
  *w = (workspace){plan, ALLOCATE(rt, double, plan->strata), ZEROS(rt, size_t, plan->strata)};
  for (size_t s = 0; s < plan->strata; s++) {
    w->lacking[s] = plan->quota[s] - plan->counts[s];
  }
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
    group_sums(rt, b->whole->k, groups, groups, gram);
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
    if (!exact) {
      nystrom_features(b->landmarks, potentials + g * width);
      for (size_t h = 0; h <= g; h++) {
        gram[g * count + h] = gram[h * count + g] =
            simd->dot(potentials + g * width, potentials + h * width, width);
      }
    }
  }
  p->gram = gram;
  p->linear_term = linear;
}

/* Only the strata that occur in the block. Each is due what it has here and lacks in all. */
static void set_strata(const runtime *rt, workspace *w, const grouping *groups, group_problem *p) {
  const size_t rows = groups->first[groups->count];
  double *const quota = ALLOCATE(rt, double, min_size(rows, w->plan->strata));
  for (size_t i = 0; i < rows; i++) {
    const int stratum = w->plan->stratum[groups->rows[i]];
    if (w->local[stratum] == 0) {
      quota[p->strata++] = w->lacking[stratum];
      w->local[stratum] = p->strata;
    }
  }
  double *const cells = ZEROS(rt, double, p->strata * groups->count);
  for (size_t i = 0; i < rows; i++) {
    const size_t local = w->local[w->plan->stratum[groups->rows[i]]] - 1;
    cells[local + groups->owner[i] * p->strata]++;
    quota[local] += w->plan->taken[groups->rows[i]];
  }
  p->cells = cells;
  p->quota = quota;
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
  group_problem p = {.count = groups.count, .sizes = sizes, .share = share};
  set_objective(rt, plan, b, &groups, &p);
  set_strata(rt, w, &groups, &p);
  const double work = fmin(plan->base_work + plan->row_work * (double)b->target.count,
                           plan->pair_work * (double)(p.count * p.count));
  group_search(rt, &p, work, plan->cooling, stream, taken);
  for (size_t i = 0; i < b->target.count; i++) {
    const int row = groups.rows[i];
    w->lacking[plan->stratum[row]] -= taken[groups.owner[i]] - plan->taken[row];
    w->local[plan->stratum[row]] = 0;
    if (taken[groups.owner[i]]) {
      *out.rows++ = row;
    }
  }
  out.seconds[0] += runtime_seconds() - started;
  return true;
}

block_solver group_solver(const group_plan *plan) {
  return (block_solver){1, plan, create, solve};
}
