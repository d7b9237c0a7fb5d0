#include "weights/newton.h"

newton_workspace newton_create(const runtime *rt, size_t capacity, size_t reserved) {
  return (newton_workspace){.current = face_create(rt, capacity, reserved),
                            .members = ALLOCATE(rt, keyed, capacity),
                            .violations = ALLOCATE(rt, keyed, capacity),
                            .cuts = ALLOCATE(rt, size_t, capacity),
                            .gradient = ALLOCATE(rt, double, capacity),
                            .scratch = ALLOCATE(rt, double, capacity)};
}

/* Tied rows may stand in any order, so those with the lowest gradient go first. */
static void sort_members(newton_workspace *work, size_t first, size_t count) {
  int *const rows = work->current.order + first;
  for (size_t i = 0; i < count; i++) {
    work->members[i] = (keyed){-work->gradient[rows[i]], (size_t)rows[i]};
  }
  sort_decreasing(work->members, count, work->current.prox.scratch);
  for (size_t i = 0; i < count; i++) {
    rows[i] = (int)work->members[i].index;
  }
}

/* Finds the cut of a cluster that most violates the optimality conditions, and returns the
 * violation for each row that it frees. `level` is the multiplier of the sum. */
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
    sum += work->gradient[f->order[place]] + penalty_gradient(f, place, 1) - level;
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

/* Splits the clusters with the largest violations. Neighbouring rows violate together, and one of
 * them would do, so their number is held to a share of the face. */
static size_t release(newton_workspace *work, double threshold) {
  face *const f = &work->current;
  const double level = face_refresh(f, work->gradient);
  size_t count = 0;
  for (size_t first = 0; first < f->problem->set.size; first += f->clusters[first].count) {
    work->violations[count] = (keyed){find_cut(work, first, level), first};
    count += work->violations[count].key > threshold;
  }
  sort_decreasing(work->violations, count, work->current.prox.scratch);
  count = min_size(min_size(count, 4 + f->movers / 2), f->max_movers - f->movers);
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
  face_open(&work->current, rt, p, weights);
  size_t idle = 0;
  while (true) {
    const double before = report.residual;
    const bool whole = face_minimise(&work->current);
    compute_gradient(rt, &p->gradient, weights, work->gradient);
    report.residual = stationarity(p, &work->current.prox, weights, work->gradient, work->scratch);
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
