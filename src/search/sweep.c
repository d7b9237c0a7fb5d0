#include "search/sweep.h"

#include "kernel/products.h"
#include "search/shortlist.h"

#include <math.h>

sweep_workspace sweep_create(const runtime *rt, const kernel *k, const capacity *most,
                             const capacity *pool) {
  return (sweep_workspace){
      .working = working_set_create(rt, k, pool),
      .slots = ALLOCATE(rt, int, pool->candidates),
      .rows = ALLOCATE(rt, int, max_size(pool->candidates, most->n_pick)),
      .lanes = ALLOCATE(rt, float, shortlist_scratch(pool->n_pick, most->candidates)),
      .all = panel_create(rt, k, most->n_pick, F64),
      .some = panel_create(rt, k, most->n_pick, F64),
      .diagonal = ALLOCATE(rt, double, most->n_pick),
      .values = ALLOCATE(rt, double, BLOCK_ROWS * most->n_pick),
      .order = ALLOCATE(rt, keyed, most->n_pick),
      .scratch = ALLOCATE(rt, keyed, most->n_pick)};
}

typedef struct {
  subset *whole;
  const sweep_plan *plan;
  sweep_workspace *work;
  rng *stream;
  size_t first, end; /* the stratum's slots */
} visit;

static const int *rows_of(const visit *v, const int *slots, size_t count) {
  for (size_t i = 0; i < count; i++) {
    v->work->rows[i] = v->whole->points.rows[slots[i]];
  }
  return v->work->rows;
}

/* A gap is half the squared distance between two members, in the kernel's own space. For the energy
 * kernel that is the distance itself. */
typedef struct {
  double nearest; /* to a member that is no copy: the spacing */
  double mean;    /* to all members */
} gaps;

/* Means over a few of `members`, geometric for the nearest gap. */
static gaps gaps_of(const runtime *rt, const visit *v, const int *members, size_t size) {
  sweep_workspace *const work = v->work;
  const size_t all = work->all.count;
  const size_t count = min_size(BLOCK_ROWS, size);
  double own[BLOCK_ROWS];
  int rows[BLOCK_ROWS] = {0};
  for (size_t i = 0; i < count; i++) {
    rows[i] = v->whole->points.rows[members[(2 * i + 1) * size / (2 * count)]];
  }
  kernel_diagonal(v->whole->k, rows, count, &work->some, own);
  fill_gram(rt, v->whole->k, rows, count, &work->all, work->values);
  double logs = 0;
  double sum = 0;
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    double nearest = INFINITY;
    for (size_t j = 0; j < all; j++) {
      const double gap = (own[i] + work->diagonal[j]) / 2 - work->values[i * all + j];
      nearest = gap > 1e-13 * fabs(own[i]) && gap < nearest ? gap : nearest;
      sum += gap;
    }
    logs += isfinite(nearest) ? log(nearest) : 0;
    found += isfinite(nearest) != 0;
  }
  return (gaps){found > 0 ? exp(logs / (double)found) : 0, sum / (double)(count * all)};
}

static void pack_members(const visit *v) {
  const subset *const whole = v->whole;
  panel_fill(&v->work->all, whole->k, rows_of(v, whole->members, whole->size), whole->size);
  kernel_diagonal(whole->k, v->work->rows, whole->size, &v->work->some, v->work->diagonal);
}

double spread_in_spacings(const runtime *rt, subset *whole, sweep_workspace *work) {
  const visit v = {.whole = whole, .work = work};
  pack_members(&v);
  const size_t parts = min_size(4, whole->size);
  const size_t size = whole->size / parts;
  double product = 1;
  for (size_t part = 0; part < parts; part++) {
    const gaps g = gaps_of(rt, &v, whole->members + part * size, size);
    product *= g.nearest > 0 && g.mean > 0 ? g.mean / g.nearest : 1;
  }
  return pow(product, fraction(1, parts));
}

static void solve_batch(const runtime *rt, const visit *v, size_t position, size_t size) {
  sweep_workspace *const work = v->work;
  working_set *const w = &work->working;
  const batch b = {v->whole->members + position, size, v->first, v->end};
  const size_t count = shortlist(rt, v->whole, &b, v->plan->shortlist, work->lanes, work->slots);
  working_set_load(w, v->whole, work->slots, count, size, work->rows);
  w->spacing = gaps_of(rt, v, b.members, size).nearest;
  v->plan->solve(rt, w, v->plan->context);
  for (size_t i = 0; i < size; i++) {
    work->rows[i] = work->slots[w->part.members[i]];
  }
  subset_replace(rt, v->whole, position, work->rows, size);
  v->whole->value += w->part.value;
}

/* Orders members by how much nearer they are to one random member than to another. */
static void order_members(const runtime *rt, const visit *v, int *members, size_t count) {
  sweep_workspace *const work = v->work;
  panel_fill(&work->some, v->whole->k, rows_of(v, members, count), count);
  rng_draw(v->stream, work->rows, count, 2);
  fill_gram(rt, v->whole->k, work->rows, 2, &work->some, work->values);
  for (size_t i = 0; i < count; i++) {
    work->order[i] = (keyed){work->values[i] - work->values[count + i], (size_t)members[i]};
  }
  sort_decreasing(work->order, count, work->scratch);
  for (size_t i = 0; i < count; i++) {
    members[i] = (int)work->order[i].index;
  }
}

/* Solves the first `wanted` of the batches of these members. */
static void visit_members(const runtime *rt, const visit *v, size_t position, size_t count,
                          size_t wanted) {
  const size_t batches = ceil_div(count, v->plan->batch);
  if (wanted == 0) {
    return;
  }
  if (batches == 1) {
    solve_batch(rt, v, position, count);
    return;
  }
  order_members(rt, v, v->whole->members + position, count);
  const size_t half = count * (batches / 2) / batches;
  visit_members(rt, v, position, half, wanted);
  visit_members(rt, v, position + half, count - half, wanted - min_size(wanted, batches / 2));
}

void run_sweep(const runtime *rt, subset *whole, const strata *layout, const sweep_plan *plan,
               sweep_workspace *work, rng *stream) {
  visit v = {whole, plan, work, stream, 0, 0};
  pack_members(&v);
  for (size_t stratum = 0, position = 0; stratum < layout->count; stratum++) {
    const size_t n_pick = layout->n_pick[stratum];
    v.first = layout->first[stratum];
    v.end = layout->first[stratum + 1];
    if (n_pick < v.end - v.first) {
      const double due = plan->coverage * (double)ceil_div(n_pick, plan->batch);
      visit_members(rt, &v, position, n_pick, (size_t)(due + rng_uniform(stream)));
    }
    position += n_pick;
  }
}
