#include "search/weighted_solver.h"

#include "base/sort.h"
#include "problem/selection.h"
#include "search/tableau.h"

#include <math.h>
#include <string.h>

enum { LEAST_VISITS = 2 };  /* of each member, however little work there is */
#define ANNEALED_SHARE 0.85 /* of the work; the rest only descends */

typedef struct {
  const weighted_plan *plan;
  selection problem;
  /* The block's members, and for each of its slots: */
  int *slots, *rows;
  double *weights;
  size_t *visits;
  keyed *nearest, *scratch;
  bool *taken;
  double *distance;
  /* The working set's members are the first of `nearest`. For each of its candidates: */
  tableau table;
  int *pool;
  size_t *stratum;
} workspace;

static void *create(const runtime *rt, const void *settings, const subset_problem *p,
                    const capacity *most, rng stream) {
  (void)stream;
  const weighted_plan *const plan = settings;
  const size_t members = min_size(plan->batch, most->n_pick);
  const size_t candidates = min_size(members + plan->candidates, most->candidates);
  workspace *const w = ALLOCATE(rt, workspace, 1);
  *w = (workspace){.plan = plan,
                   .problem = selection_create(rt, p, most),
                   .slots = ALLOCATE(rt, int, most->n_pick),
                   .visits = ALLOCATE(rt, size_t, most->n_pick),
                   .nearest = ALLOCATE(rt, keyed, most->n_pick),
                   .scratch = ALLOCATE(rt, keyed, most->n_pick),
                   .taken = ALLOCATE(rt, bool, most->candidates),
                   .distance = ALLOCATE(rt, double, most->candidates),
                   .table = tableau_create(rt, p->k, plan->ridge, members, candidates),
                   .pool = ALLOCATE(rt, int, most->candidates),
                   .stratum = ALLOCATE(rt, size_t, candidates)};
  return w;
}

static size_t least_visited(const workspace *w, size_t from) {
  const size_t count = w->problem.n_pick;
  size_t least = from;
  for (size_t i = 0; i < count; i++) {
    least = w->visits[(from + i) % count] < w->visits[least] ? (from + i) % count : least;
  }
  return least;
}

/* The members nearest to the least visited, and a sample of the other rows that are as near.
 * Returns the number of both. */
static size_t choose_working_set(const runtime *rt, workspace *w, size_t members, rng *stream) {
  const selection *const p = &w->problem;
  const size_t centre = least_visited(w, rng_below(stream, p->n_pick));
  fill_gram(rt, p->k, w->rows + centre, 1, &p->points, w->distance);
  for (size_t slot = 0; slot < p->points.count; slot++) {
    w->distance[slot] = p->diagonal[slot] - 2 * w->distance[slot]; /* squared, less a constant */
  }
  for (size_t i = 0; i < p->n_pick; i++) {
    w->nearest[i] = (keyed){i == centre ? (double)INFINITY : -w->distance[w->slots[i]], i};
  }
  sort_decreasing(w->nearest, p->n_pick, w->scratch);
  const double radius = members < p->n_pick ? -w->nearest[members].key : (double)INFINITY;
  size_t count = 0;
  for (; count < members; count++) {
    w->pool[count] = w->slots[w->nearest[count].index];
    w->visits[w->nearest[count].index]++;
  }
  for (size_t slot = 0; slot < p->points.count; slot++) {
    if (!w->taken[slot] && w->distance[slot] <= radius) {
      w->pool[count++] = (int)slot;
    }
  }
  const size_t others = min_size(count - members, w->plan->candidates);
  rng_draw(stream, w->pool + members, count - members, others);
  return members + others;
}

/* The members outside keep their weights, and so enter the linear term. False if those inside have
 * no weight to share. */
static bool load_working_set(const runtime *rt, workspace *w, size_t members, size_t count,
                             double block_mass) {
  const selection *const p = &w->problem;
  tableau *const t = &w->table;
  for (size_t c = 0; c < count; c++) {
    const size_t slot = (size_t)w->pool[c];
    t->points.rows[c] = p->points.rows[slot];
    t->residual[c] = block_mass * p->embedding[slot] - p->fixed_kernel_sum[slot];
    t->variance[c] = p->diagonal[slot];
    w->stratum[c] = stratum_of(&p->layout, slot);
  }
  panel_fill(&t->points, p->k, t->points.rows, count);
  double mass = 0;
  for (size_t i = 0; i < members; i++) {
    mass += w->weights[w->nearest[i].index];
    w->nearest[i].key = w->weights[w->nearest[i].index];
    w->weights[w->nearest[i].index] = 0;
    t->place[i] = i;
  }
  if (mass == 0) {
    return false;
  }
  add_product(rt, p->k, &(measure){w->rows, w->weights, p->n_pick, -1}, &t->points, t->residual);
  size_t first = 0;
  while (w->nearest[first].key == 0) {
    first++;
  }
  tableau_start(rt, t, members, first, mass);
  for (size_t i = first + 1; i < members; i++) {
    if (w->nearest[i].key > 0 && t->variance[i] > t->ridge / 2) {
      tableau_add(rt, t, i);
    }
  }
  return true;
}

static void drop_negative_weights(tableau *t) {
  while (t->in_count > 1) {
    size_t lowest = 0;
    for (size_t i = 1; i < t->members; i++) {
      lowest = t->weights[i] < t->weights[lowest] ? i : lowest;
    }
    if (!(t->weights[lowest] < 0)) {
      return;
    }
    tableau_remove(t, lowest);
  }
}

/* The geometric mean of what it costs to remove a member. */
static double removal_cost(const tableau *t) {
  double sum = 0;
  for (size_t i = 0; i < t->members; i++) {
    sum += t->in[i] ? log(t->weights[i] * t->weights[i] * member_variance(t, i)) : 0;
  }
  return t->in_count > 1 ? exp(sum / (double)t->in_count) : 0;
}

/* Draws the member's place from the Boltzmann distribution of the gains, by Gumbel noise. Without
 * the member, a candidate has the residual r + T w / H and the variance d + T^2 / H. */
static bool move_member(const runtime *rt, workspace *w, size_t member, double temperature,
                        rng *stream) {
  tableau *const t = &w->table;
  const size_t own = t->place[member];
  const double *const coefficient = member_row(t, t->coefficients, member);
  const double own_variance = member_variance(t, member);
  const double shift = t->weights[member] * own_variance;
  double best = shift * t->weights[member] * (1 + 1e-9) + temperature * rng_gumbel(stream);
  size_t chosen = SIZE_MAX;
  w->taken[w->pool[own]] = t->in[member];
  for (size_t c = 0; c < t->points.count; c++) {
    const double residual = t->residual[c] + shift * coefficient[c];
    const double variance = t->variance[c] + own_variance * coefficient[c] * coefficient[c];
    if (residual * residual > (best - 6 * temperature) * variance && residual > 0 &&
        variance > t->ridge / 2 && w->stratum[c] == w->stratum[own] && !w->taken[w->pool[c]]) {
      const double gain = residual * residual / variance + temperature * rng_gumbel(stream);
      if (gain > best && stays_positive(t, member, c)) {
        best = gain;
        chosen = c;
      }
    }
  }
  if (chosen != SIZE_MAX) {
    w->taken[w->pool[own]] = false;
    if (t->in[member]) {
      tableau_remove(t, member);
    }
    t->place[member] = chosen;
    tableau_add(rt, t, member);
  }
  w->taken[w->pool[t->place[member]]] = true;
  return chosen != SIZE_MAX;
}

/* Returns the work that it took. */
static double solve_working_set(const runtime *rt, workspace *w, double block_mass, double heat,
                                rng *stream) {
  const selection *const p = &w->problem;
  tableau *const t = &w->table;
  const size_t members = min_size(w->plan->batch, p->n_pick);
  const size_t count = choose_working_set(rt, w, members, stream);
  const double setup = (double)(p->points.count + count * (p->n_pick - members));
  double work = setup * (kernel_work(p->k) + 0.2);
  if (!load_working_set(rt, w, members, count, block_mass)) {
    return work;
  }
  drop_negative_weights(t);
  const double temperature = heat > 0 ? heat * removal_cost(t) : 0;
  size_t moves = members;
  for (size_t pass = 0; pass < w->plan->passes; pass++) {
    const size_t before = moves;
    for (size_t i = 0; i < members; i++) {
      moves += (!t->in[i] || t->in_count > 1) && move_member(rt, w, i, temperature, stream);
    }
    work += 1.5 * (double)(members * count);
    if (moves == before) {
      break;
    }
  }
  drop_negative_weights(t);
  for (size_t i = 0; i < members; i++) {
    const size_t member = w->nearest[i].index;
    w->slots[member] = w->pool[t->place[i]];
    w->rows[member] = t->points.rows[t->place[i]];
    w->weights[member] = t->weights[i];
  }
  return work + (double)(moves * count) * (0.3 * (double)members + 2 + kernel_work(p->k));
}

static bool solve(const runtime *rt, void *state, const block *b, rng *stream, solution out) {
  workspace *const w = state;
  const weighted_plan *const plan = w->plan;
  const selection *const p = &w->problem;
  selection_fill(rt, &w->problem, b, NULL);
  w->rows = out.rows;
  w->weights = out.weights;
  size_t count = 0;
  double total = 0;
  for (size_t slot = 0; slot < p->points.count; slot++) {
    const int row = p->points.rows[slot];
    w->taken[slot] = plan->start[row] >= 0;
    if (w->taken[slot]) {
      w->slots[count] = (int)slot;
      w->rows[count] = row;
      w->visits[count] = 0;
      w->weights[count++] = plan->start[row];
      total += plan->start[row];
    }
  }
  for (size_t i = 0; i < count; i++) {
    w->weights[i] = b->mass * (total > 0 ? w->weights[i] / total : fraction(1, count));
  }
  const double least_progress = fraction(min_size(plan->batch, count), count) / plan->visits;
  double progress = 0;
  while (progress < 1 || w->visits[least_visited(w, 0)] < LEAST_VISITS) {
    const double heat =
        progress < ANNEALED_SHARE ? temperature_at(plan->cooling, progress / ANNEALED_SHARE) : 0;
    const double work = solve_working_set(rt, w, b->mass, heat, stream);
    progress += fmax(least_progress, work / (plan->work * (double)count));
    runtime_poll(rt, work);
  }
  return true;
}

block_solver weighted_solver(const weighted_plan *plan) {
  return (block_solver){.stages = 1, .settings = plan, .create = create, .solve = solve};
}
