#include "search/search.h"

#include <math.h>
#include <string.h>

search_shared search_share(const runtime *rt, const kernel *k, const search_plan *plan,
                           rng *stream) {
  search_shared shared = {plan->stages > 1 ? noise_create(rt, stream) : NULL, NULL};
  if (plan->path.features > 0) {
    features *const basis = ALLOCATE(rt, features, 1);
    *basis = features_create(rt, k, 256, false);
    shared.basis = basis;
  }
  return shared;
}

search_workspace search_create(const runtime *rt, const kernel *k, const search_plan *plan,
                               const search_shared *shared, const capacity *most) {
  search_workspace work = {.plan = plan,
                           .noise = shared->noise,
                           .start = greedy_create(rt, most),
                           .best = ALLOCATE(rt, int, most->seats),
                           .kept = ALLOCATE(rt, int, most->seats),
                           .members = panel_create(rt, k, most->seats, F64),
                           .weights = ALLOCATE(rt, double, most->seats),
                           .products = ALLOCATE(rt, double, most->seats),
                           .scratch = ALLOCATE(rt, double, self_product_scratch(most->seats))};
  capacity pool = {0, 0, 1};
  for (const stage_plan *stage = plan->stage + 1; stage < plan->stage + plan->stages; stage++) {
    const size_t seats = min_size(stage->batch, most->seats);
    const size_t candidates = min_size(seats * (stage->shortlist + 1), most->candidates);
    pool = (capacity){max_size(pool.candidates, candidates), max_size(pool.seats, seats), 1};
    if (stage->kind == STAGE_PATH) {
      work.path = relaxation_create(rt, &plan->path, shared->basis, candidates);
    }
  }
  if (plan->stages > 1) {
    work.current = subset_create(rt, k, most);
    work.round = round_create(rt, k, most, &pool);
  }
  return work;
}

/* In double precision, and without the constant. It leaves the slots' rows in `rows`. */
static double exact_value(const runtime *rt, const selection *p, search_workspace *work,
                          const int *slots, int *rows) {
  for (size_t i = 0; i < p->seats; i++) {
    rows[i] = p->points.rows[slots[i]];
    work->weights[i] = 0.5;
    work->products[i] = p->held[slots[i]] - p->n * p->embedding[slots[i]];
  }
  panel_fill(&work->members, p->k, rows, p->seats);
  add_self_product(rt, p->k, work->weights, &work->members, work->scratch, work->products);
  return 2 * simd->dot(work->weights, work->products, p->seats);
}

static double temperature_at(const stage_plan *stage, double rounds_done) {
  const double done = rounds_done / (double)stage->rounds;
  return stage->hot > 0 ? stage->hot * pow(stage->cold / stage->hot, done) : 0;
}

/* Leaves the best subset that it saw in work->best. */
static void run_stage(const runtime *rt, const selection *p, const stage_plan *stage,
                      search_workspace *work, rng *stream) {
  subset *const s = &work->current;
  heat_bath bath = {.sweeps = stage->sweeps, .noise = work->noise, .stream = stream};
  round_plan round = {stage->batch, stage->shortlist, stage->coverage, bathe, &bath};
  if (stage->kind == STAGE_PATH) {
    work->path.n = p->n;
    work->path.stream = stream;
    round.solve = relax;
    round.context = &work->path;
  }
  double best = s->value;
  memcpy(work->best, s->members, s->size * sizeof(int));
  for (size_t done = 0; done < stage->rounds; done++) {
    bath.hot = temperature_at(stage, (double)done);
    /* Rounds overlap, so that each starts by melting a little of what the last one froze. */
    bath.cold = temperature_at(stage, (double)done + 2);
    run_round(rt, s, &p->layout, &round, &work->round, stream);
    if (s->value < best) {
      best = s->value;
      memcpy(work->best, s->members, s->size * sizeof(int));
    } else if (stage->kind == STAGE_EXCHANGE) {
      return;
    }
  }
}

void search(const runtime *rt, const selection *p, search_workspace *work, rng *stream,
            search_result *result) {
  const search_plan *const plan = work->plan;
  subset *const s = &work->current;
  const size_t bytes = p->seats * sizeof(int);
  double value = INFINITY;
  for (size_t i = 0; i < plan->stages; i++) {
    const double started = runtime_seconds();
    if (i == 0) {
      if (!greedy(rt, p, &work->start, work->best)) {
        for (size_t stage = 0; stage < plan->stages; stage++) {
          memset(result->rows[stage], 0, bytes);
        }
        result->failed = true;
        return;
      }
    } else {
      if (i == 1) {
        subset_load(s, p, work->start.cost, work->kept);
        memcpy(work->kept, s->members, bytes);
      }
      subset_replace(rt, s, 0, work->kept, s->size);
      run_stage(rt, p, plan->stage + i, work, stream);
    }
    /* Single precision can mislead a stage, so double precision has the last word. */
    const double reached = exact_value(rt, p, work, work->best, result->rows[i]);
    if (i == 0 || reached < value) {
      value = reached;
      memcpy(work->kept, work->best, bytes);
    } else {
      memcpy(result->rows[i], result->rows[i - 1], bytes);
    }
    result->seconds[i] = runtime_seconds() - started;
  }
}
