#include "blocks/block_problem.h"

#include <string.h>

block_problem block_problem_create(const runtime *rt, const request *r, const capacity *most,
                                   size_t most_rows) {
  const size_t slots = padded(most->candidates);
  const selection problem = {
      .k = r->k,
      .points = panel_create(rt, r->k, most->candidates, F64),
      .layout = {0, ALLOCATE(rt, size_t, most->strata + 2), ALLOCATE(rt, size_t, most->strata)},
      .embedding = ZEROS(rt, double, slots),
      .held = ALLOCATE(rt, double, slots),
      .diagonal = ALLOCATE(rt, double, slots)};
  return (block_problem){.problem = problem,
                         .rows = ALLOCATE(rt, int, most_rows),
                         .fixed_rows = ALLOCATE(rt, int, min_size(r->n, most_rows)),
                         .local = ZEROS(rt, size_t, r->strata + OTHER_ROLES) + OTHER_ROLES,
                         .weights = ALLOCATE(rt, double, most_rows),
                         .scratch = ALLOCATE(rt, double, self_product_scratch(most->candidates)),
                         .f32 = panel_create(rt, r->k, r->embedding ? 0 : most->candidates, F32),
                         .tile = panel_create(rt, r->k, BLOCK_ROWS, F64)};
}

/* Sorts the rows by stratum, with those that have no seat here last. */
static void lay_out(block_problem *work, const request *r, const partition *parts, const block *b) {
  strata *const layout = &work->problem.layout;
  layout->count = 0;
  for (size_t seat = b->seat_from; seat < b->seat_to; seat++) {
    size_t *const local = work->local + parts->seats[seat];
    if (*local == 0) {
      layout->seats[layout->count++] = 0;
      *local = layout->count;
    }
    layout->seats[*local - 1]++;
  }
  size_t *const first = layout->first;
  memset(first, 0, (layout->count + 1) * sizeof(size_t));
  for (size_t i = b->from; i < b->to; i++) {
    const size_t local = work->local[role_of(r, parts->rows[i])];
    first[local > 0 ? local - 1 : layout->count]++;
  }
  for (size_t stratum = 1; stratum <= layout->count; stratum++) {
    first[stratum] += first[stratum - 1];
  }
  for (size_t i = b->to; i-- > b->from;) {
    const size_t local = work->local[role_of(r, parts->rows[i])];
    work->rows[--first[local > 0 ? local - 1 : layout->count]] = parts->rows[i];
  }
  for (size_t seat = b->seat_from; seat < b->seat_to; seat++) {
    work->local[parts->seats[seat]] = 0;
  }
}

static void weigh_rows(block_problem *work, const request *r, size_t count) {
  double total = 0;
  work->fixed = (measure){work->fixed_rows, NULL, 0, 1};
  for (size_t i = 0; i < count; i++) {
    work->weights[i] = weight_of(r, work->rows[i]);
    total += work->weights[i];
    if (role_of(r, work->rows[i]) == FIXED) {
      work->fixed_rows[work->fixed.count++] = work->rows[i];
    }
  }
  for (size_t i = 0; i < count; i++) {
    work->weights[i] /= total;
  }
  work->target = (measure){work->rows, work->weights, count, 1};
  work->mass = total * (double)r->n;
}

static void embed(const runtime *rt, block_problem *work, const request *r) {
  selection *const p = &work->problem;
  const size_t count = p->points.count;
  for (size_t slot = 0; slot < count; slot++) {
    p->embedding[slot] = r->embedding ? r->embedding[work->rows[slot]] : 0;
  }
  if (r->embedding) {
    return;
  }
  const measure others = {work->rows + count, work->weights + count, work->target.count - count, 1};
  add_product(rt, p->k, &others, &p->points, p->embedding);
  panel_fill(&work->f32, p->k, work->rows, count);
  add_self_product(rt, p->k, work->weights, &work->f32, work->scratch, p->embedding);
}

void block_problem_fill(const runtime *rt, block_problem *work, const request *r,
                        const partition *parts, const block *b, rng *stream) {
  selection *const p = &work->problem;
  lay_out(work, r, parts, b);
  const size_t *const first = p->layout.first;
  for (size_t stratum = 0; stream && stratum < p->layout.count; stratum++) {
    const size_t size = first[stratum + 1] - first[stratum];
    rng_draw(stream, work->rows + first[stratum], size, size);
  }
  weigh_rows(work, r, b->to - b->from);
  const size_t count = first[p->layout.count];
  p->seats = b->seat_to - b->seat_from;
  p->n = (double)(p->seats + work->fixed.count);
  if (p->seats == 0) {
    return;
  }
  panel_fill(&p->points, p->k, work->rows, count);
  kernel_diagonal(p->k, work->rows, count, &work->tile, p->diagonal);
  embed(rt, work, r);
  memset(p->held, 0, count * sizeof(double));
  add_product(rt, p->k, &work->fixed, &p->points, p->held);
}
