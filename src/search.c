#include "search.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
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
                           .start = greedy_create(rt, most),
                           .best = ALLOCATE(rt, int, most->seats),
                           .kept = ALLOCATE(rt, int, most->seats),
                           .members = panel_create(rt, k, most->seats, EXACT),
                           .weights = ALLOCATE(rt, double, most->seats),
                           .products = ALLOCATE(rt, double, most->seats),
                           .scratch = ALLOCATE(rt, double, self_product_scratch(most->seats))};
  size_t stored = 0;
  size_t batch = 0;
  size_t shortlist = 0;
  for (size_t i = 1; i < plan->stages; i++) {
    const stage_plan *const stage = plan->stage + i;
    stored = stage->batch == 0 ? most->candidates : stored;
    batch = larger(batch, stage->batch);
    shortlist = larger(shortlist, stage->shortlist);
    if (stage->kind == STAGE_PATH) {
      const size_t pool = smaller(stage->batch, most->seats) * (stage->shortlist + 1);
      work.path = relaxation_create(rt, &plan->path, shared->basis, pool);
    }
  }
  if (plan->stages > 1) {
    work.current = subset_create(rt, k, most, stored, shared->noise);
    work.round = round_create(rt, &work.current, most, batch, shortlist);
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

/* Half the squared distance, in the kernel's own space, from a member to the nearest other member
 * and to the nearest candidate that is no copy of it: geometric means over a sample of members. */
static void measure_gaps(const subset *s, double *spacing, double *grain) {
  const size_t sample = smaller(s->size, 32);
  double logs[2] = {0, 0};
  double counts[2] = {0, 0};
  for (size_t i = 0; i < sample; i++) {
    const int member = s->members[i * s->size / sample];
    float nearest[2] = {FLT_MAX, FLT_MAX};
    for (size_t from = 0; from < s->points.count; from += SPAN) {
      float values[SPAN];
      const size_t columns = kernel_rough_block(s->k, &member, 1, &s->points, from, values);
      for (size_t j = 0; j < columns; j++) {
        const float gap = (s->diagonal[member] + s->diagonal[from + j]) / 2 - values[j];
        const size_t kind = s->barred[from + j] == 0;
        nearest[kind] = gap > 0 && gap < nearest[kind] ? gap : nearest[kind];
      }
    }
    for (size_t kind = 0; kind < 2; kind++) {
      logs[kind] += nearest[kind] < FLT_MAX ? log((double)nearest[kind]) : 0;
      counts[kind] += nearest[kind] < FLT_MAX;
    }
  }
  *grain = counts[1] > 0 ? exp(logs[1] / counts[1]) : 0;
  *spacing = counts[0] > 0 ? exp(logs[0] / counts[0]) : *grain;
}

static double subset_scale(const selection *p, const subset *s, double value) {
  double spacing = 0;
  double grain = 0;
  measure_gaps(s, &spacing, &grain);
  const double h = 2 * (value + p->constant) / p->n;
  if (TUNE[30])
    fprintf(stderr, "h %g spacing %g grain %g\n", h, spacing, grain);
  return fmax(fmin(h, TU(1, 1e9) * spacing), TU(2, 1e-9) * grain);
}

typedef struct {
  double temperature;
  size_t sweeps;
  rng *stream;
} bath;

static void sweep_working_set(const runtime *rt, subset *s, void *context) {
  (void)rt;
  const bath *const b = context;
  for (size_t sweep = 0; sweep < b->sweeps; sweep++) {
    const double t =
        b->temperature * TU(3, 1) * pow(TU(4, 1) / TU(3, 1), fraction(sweep + 1, b->sweeps));
    if (subset_sweep(s, t, b->stream) == 0 && b->temperature == 0) {
      return;
    }
  }
}

/* Leaves the best subset that it saw in work->best. */
static void run_stage(const runtime *rt, const stage_plan *stage, double scale,
                      search_workspace *work, rng *stream) {
  const search_plan *const plan = work->plan;
  subset *const s = &work->current;
  bath heat = {0, stage->sweeps, stream};
  round_plan round = {stage->batch, stage->shortlist, 0, sweep_working_set, &heat};
  if (stage->kind == STAGE_PATH) {
    round.solve = relax;
    round.context = &work->path;
    round.temperature = TUNE[24] * scale;
  }
  double best = s->value;
  memcpy(work->best, s->members, s->size * sizeof(int));
  for (size_t done = 0; done < stage->rounds; done++) {
    const runtime part =
        runtime_part(rt, fraction(done, stage->rounds), fraction(done + 1, stage->rounds));
    if (stage->kind == STAGE_ANNEAL) {
      heat.temperature =
          scale *
          (TUNE[6] ? plan->hot + (plan->cold - plan->hot) * fraction(done + 1, stage->rounds)
                   : plan->hot * pow(plan->cold / plan->hot, fraction(done + 1, stage->rounds)));
      round.temperature = heat.temperature * TU(5, 1);
    }
    if (stage->batch == 0) {
      subset_sweep(s, heat.temperature, stream);
      runtime_poll(&part, 1);
    } else {
      run_round(&part, s, &round, &work->round, stream);
    }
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
  double scale = 0;
  double value = INFINITY;
  double done = 0;
  for (size_t i = 0; i < plan->stages; i++) {
    const double started = runtime_seconds();
    const runtime part = runtime_part(rt, done, done + plan->stage[i].share);
    done += plan->stage[i].share;
    const runtime after = runtime_part(rt, done, done);
    if (i == 0) {
      greedy(&part, p, &work->start, work->best);
    } else {
      if (i == 1) {
        subset_load(s, p, work->start.cost, work->best);
        memcpy(work->kept, s->members, bytes);
      }
      if (plan->stage[i].kind != STAGE_EXCHANGE) {
        scale = subset_scale(p, s, value);
      }
      work->path.scale = scale;
      work->path.n = p->n;
      work->path.stream = stream;
      run_stage(&part, plan->stage + i, scale, work, stream);
    }
    const double reached = exact_value(&after, p, work, work->best, result->rows[i]);
    /* Single precision can mislead a stage, so double precision has the last word. */
    if (i > 0 && reached >= value && TUNE[25] == 0) {
      memcpy(result->rows[i], result->rows[i - 1], bytes);
    } else {
      value = reached;
      memcpy(work->kept, work->best, bytes);
    }
    if (i > 0) {
      subset_replace(&after, s, 0, work->kept, s->size);
    }
    result->seconds[i] = runtime_seconds() - started;
  }
}
