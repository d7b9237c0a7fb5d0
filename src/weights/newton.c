#include "weights/newton.h"

#include <math.h>

newton_workspace newton_create(const runtime *rt, size_t capacity, size_t reserved) {
  return (newton_workspace){.current = face_create(rt, capacity, reserved),
                            .prox = prox_create(rt, capacity),
                            .members = ALLOCATE(rt, keyed, capacity),
                            .violations = ALLOCATE(rt, keyed, capacity),
                            .cuts = ALLOCATE(rt, size_t, capacity),
                            .slope = ALLOCATE(rt, double, capacity),
                            .scratch = ALLOCATE(rt, double, capacity)};
}

/* Tied rows may stand in any order, so those that most want to rise go first. */
static void sort_members(newton_workspace *work, size_t first, size_t count) {
  int *const rows = work->current.order + first;
  for (size_t i = 0; i < count; i++) {
    work->members[i] = (keyed){-work->slope[rows[i]], (size_t)rows[i]};
  }
  sort_decreasing(work->members, count, work->prox.scratch);
  for (size_t i = 0; i < count; i++) {
    rows[i] = (int)work->members[i].index;
  }
}

/* Finds the cut that pulls a cluster apart the hardest, and returns the pull on each row that it
 * frees. `level` is the multiplier of the sum. */
static double find_cut(newton_workspace *work, size_t first, double level) {
  const face *const f = &work->current;
  const cluster c = f->clusters[first];
  const bool at_zero = c.state == PINNED && face_level(f, first) == 0;
  const bool at_cap = c.state == PINNED && !at_zero;
  if (c.count > 1) {
    sort_members(work, first, c.count);
  }
  double sum = 0;
  double least = at_cap ? 0 : INFINITY;
  size_t cut = 0;
  for (size_t top = 1; top <= c.count; top++) {
    const size_t place = first + top - 1;
    sum += work->slope[f->order[place]] + penalty_slope(f, place, 1) - level;
    if (sum < least && (top < c.count || at_zero)) {
      least = sum;
      cut = top;
    }
  }
  work->cuts[first] = cut;
  if (at_zero) {
    return -least / (double)cut;
  }
  const double rest = (double)(c.count - cut);
  return at_cap ? (sum - least) / rest : cut > 0 ? (sum - least) / rest - least / (double)cut : 0;
}

/* Frees the worst offenders against the optimality conditions. Neighbouring rows offend together,
 * and one of them would do, so their number is held to a share of the face. */
static size_t release(newton_workspace *work, double threshold) {
  face *const f = &work->current;
  const double level = face_refresh(f, work->slope);
  size_t count = 0;
  for (size_t first = 0; first < f->problem->set.size; first += f->clusters[first].count) {
    work->violations[count] = (keyed){find_cut(work, first, level), first};
    count += work->violations[count].key > threshold;
  }
  sort_decreasing(work->violations, count, work->prox.scratch);
  count = min_size(min_size(count, 4 + f->movers / 2), MAX_MOVING - f->movers);
  for (size_t i = 0; i < count; i++) {
    const size_t first = work->violations[i].index;
    face_split(f, first, work->cuts[first]);
  }
  return count;
}

descent_report descend_newton(const runtime *rt, const descent_problem *p, newton_workspace *work,
                              double *weights) {
  const double rounding =
      1e-14 * (1 + p->lambda1 + p->lambda2 * (double)p->set.size) * p->set.total;
  descent_report report = {0, INFINITY};
  face_open(&work->current, rt, p, &work->prox, weights);
  for (size_t idle = 0;;) {
    const double before = report.residual;
    const bool whole = face_minimise(&work->current);
    p->slope.compute(rt, p->slope.state, weights, work->slope);
    report.residual = stationarity(p, &work->prox, weights, work->slope, work->scratch);
    report.iterations++;
    if (!whole || idle == 3 || report.residual <= fmax(p->tolerance, rounding) ||
        report.iterations >= p->max_iterations) {
      return report;
    }
    /* Another step on the same face refines the last, until rounding error is all that is left. */
    const size_t released = release(work, fmax(p->tolerance, rounding) / 8);
    idle = released == 0 && report.residual > 0.99 * before ? idle + 1 : 0;
  }
}

bool is_convex(const runtime *rt, const descent_problem *problem) {
  descent_problem p = *problem;
  prox_workspace prox = prox_create(rt, p.set.size);
  face f;
  return face_factor_all(&f, rt, &p, &prox);
}
