#include "problem/selection.h"

#include <string.h>

/* The margins' terms make an exact greedy too dear, even where the embedding is exact. */
static bool needs_f32(const subset_problem *p) {
  return !p->target.embedding || has_column_terms(p->k);
}

/* Whether the rows that cannot be picked follow the candidates in the single-precision panel. */
static bool packs_others(const subset_problem *p) {
  return !p->target.embedding && !p->k->x.sparse && !p->k->lookup;
}

selection selection_create(const runtime *rt, const subset_problem *p, const capacity *most) {
  const size_t slots = padded(most->candidates);
  const size_t packed = packs_others(p) ? most->rows : most->candidates;
  return (selection){
      .k = p->k,
      .points = panel_create(rt, p->k, most->candidates, F64),
      .layout = {0, ALLOCATE(rt, size_t, most->strata + 2), ALLOCATE(rt, size_t, most->strata)},
      .embedding = ZEROS(rt, double, slots),
      .fixed_kernel_sum = ALLOCATE(rt, double, slots),
      .diagonal = ALLOCATE(rt, double, slots),
      .order = ALLOCATE(rt, int, most->rows),
      .rows = ALLOCATE(rt, int, most->rows),
      .local = ZEROS(rt, size_t, p->rules.strata + OTHER_ROLES) + OTHER_ROLES,
      .weights = ALLOCATE(rt, double, most->rows),
      .row_sums = ALLOCATE(rt, double, self_product_scratch(most->candidates)),
      .points_f32 = panel_create(rt, p->k, needs_f32(p) ? packed : 0, F32),
      .tile = panel_create(rt, p->k, BLOCK_ROWS, F64),
      .embedder = p->k->margins ? margin_embedder_create(rt, p->k, most->rows)
                                : (margin_embedder){.k = NULL},
      .sketching = p->k->margins ? sketcher_create(rt, p->k) : (sketcher){.k = NULL}};
}

size_t stratum_of(const strata *layout, size_t slot) {
  size_t low = 0;
  size_t high = layout->count;
  while (low + 1 < high) {
    const size_t middle = (low + high) / 2;
    if (layout->first[middle] <= slot) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

static size_t place_of(const selection *s, const block *b, size_t i) {
  const size_t local = s->local[role_of(b->whole, b->target.rows[i])];
  return local > 0 ? local - 1 : s->layout.count;
}

/* A counting sort of the rows by stratum. Those that cannot be picked in this block come last. */
static void order_by_stratum(selection *s, const block *b) {
  strata *const layout = &s->layout;
  layout->count = 0;
  for (size_t i = 0; i < b->n_pick; i++) {
    size_t *const local = s->local + b->picks[i];
    if (*local == 0) {
      layout->n_pick[layout->count++] = 0;
      *local = layout->count;
    }
    layout->n_pick[*local - 1]++;
  }
  memset(layout->first, 0, (layout->count + 1) * sizeof(size_t));
  for (size_t i = 0; i < b->target.count; i++) {
    layout->first[place_of(s, b, i)]++;
  }
  for (size_t stratum = 1; stratum <= layout->count; stratum++) {
    layout->first[stratum] += layout->first[stratum - 1];
  }
  for (size_t i = b->target.count; i-- > 0;) {
    s->order[--layout->first[place_of(s, b, i)]] = (int)i;
  }
  for (size_t i = 0; i < b->n_pick; i++) {
    s->local[b->picks[i]] = 0;
  }
}

static void embed(const runtime *rt, selection *s, const block *b) {
  const double *const known = b->whole->target.embedding;
  const size_t count = s->points.count;
  for (size_t slot = 0; slot < count; slot++) {
    s->embedding[slot] = known ? known[s->rows[slot]] : 0;
  }
  if (known) {
    return;
  }
  const measure others = {s->rows + count, s->weights + count, b->target.count - count, 1};
  const kernel plain = without_margins(s->k);
  if (packs_others(b->whole)) {
    add_product_of_rest(rt, &plain, others.weights, others.count, &s->points_f32, s->embedding);
  } else {
    add_product(rt, &plain, &others, &s->points, s->embedding);
  }
  if (simd->dot(s->weights, s->weights, count) > 0) { /* another target leaves them no weight */
    add_self_product(rt, &plain, s->weights, &s->points_f32, s->row_sums, s->embedding);
  }
  if (s->k->margins) {
    const measure all = {s->rows, s->weights, b->target.count, 1};
    add_margin_embedding(rt, &s->embedder, &all, count, s->embedding);
  }
}

static void add_residual(const runtime *rt, selection *s, const block *b) {
  const kernel carried = b->sketch ? without_margins(s->k) : *s->k;
  add_product(rt, &carried, &b->residual, &s->points, s->fixed_kernel_sum);
  add_bearing_potential(b->means, s->k, b->missed_means, s->rows, s->points.count,
                        s->fixed_kernel_sum);
  if (b->sketch) {
    add_sketch_potential(rt, &s->sketching, b->sketch, s->rows, s->points.count,
                         s->fixed_kernel_sum);
  }
}

void selection_fill(const runtime *rt, selection *s, const block *b, rng *stream) {
  order_by_stratum(s, b);
  const size_t *const first = s->layout.first;
  for (size_t stratum = 0; stratum < s->layout.count; stratum++) {
    const size_t size = first[stratum + 1] - first[stratum];
    rng_draw(stream, s->order + first[stratum], size, stream ? size : 0);
  }
  for (size_t i = 0; i < b->target.count; i++) {
    s->rows[i] = b->target.rows[s->order[i]];
    s->weights[i] = b->target.weights[s->order[i]];
  }
  const size_t count = first[s->layout.count];
  s->n_pick = b->n_pick;
  s->draft = stream && needs_f32(b->whole);
  s->n = (double)(b->n_pick + b->fixed.count);
  panel_fill(&s->points, s->k, s->rows, count);
  if (needs_f32(b->whole)) {
    panel_fill(&s->points_f32, s->k, s->rows, packs_others(b->whole) ? b->target.count : count);
    s->points_f32.count = count;
  }
  kernel_diagonal(s->k, s->rows, count, &s->tile, s->diagonal);
  embed(rt, s, b);
  memset(s->fixed_kernel_sum, 0, count * sizeof(double));
  add_product(rt, s->k, &b->fixed, &s->points, s->fixed_kernel_sum);
  add_residual(rt, s, b);
}
