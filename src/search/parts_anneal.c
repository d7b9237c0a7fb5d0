#include "search/parts_anneal.h"

#include "search/anneal.h"
#include "simd/simd.h"

#include <string.h>

enum { FAR_PARTNERS = 8, NOISE_STARTS = 2048, GROUP_EXCHANGES = 16 };

parts_block parts_block_create(const runtime *rt, const parts_plan *plan, const part_rules *rules,
                               size_t most, rng *stream) {
  const size_t stride = whole_tiles(most);
  return (parts_block){.stride = stride,
                       .items = ALLOCATE(rt, int, most),
                       .gram = ZEROS(rt, float, (most * stride)),
                       .fields = ZEROS(rt, float, rules->parts *stride),
                       .part = ALLOCATE(rt, int, most),
                       .slot_of = rules->grouped ? ALLOCATE(rt, int, rules->items) : NULL,
                       .diagonal = ALLOCATE(rt, float, most),
                       .weights = ALLOCATE(rt, double, rules->parts),
                       .errors = ALLOCATE(rt, double, rules->parts),
                       .near = ALLOCATE(rt, neighbour, (most * (plan->neighbours + FAR_PARTNERS))),
                       .noise = noise_create(rt, NOISE_STARTS + TAG_RANGE, stream)};
}

typedef struct {
  const parts_plan *plan;
  parts_block *b;
  assignment *a;
  rng *stream;
  coupling coupling;
  float temperature;
  double imbalance;
} search;

static float gap_between(const parts_block *b, size_t i, size_t j) {
  return b->diagonal[i] + b->diagonal[j] - 2 * b->gram[i * b->stride + j];
}

static neighbour *neighbours_of(const search *s, size_t slot) {
  return s->b->near + slot * (s->plan->neighbours + FAR_PARTNERS);
}

/* The nearest item in each of several interleaved sets stands for the nearest items, and takes no
 * sorting. Copies and assigned items are no use as partners. Returns the least gap, or infinity. */
static float list_neighbours(const search *s, size_t i) {
  const parts_block *const b = s->b;
  const int *const stratum = s->a->rules->stratum;
  const int *const assigned = s->a->rules->assigned;
  const int own = stratum[b->items[i]];
  const float tiny = 1e-5F * b->diagonal[i];
  neighbour *const near = neighbours_of(s, i);
  float least = INFINITY;
  for (size_t set = 0; set < s->plan->neighbours; set++) {
    neighbour best = {(int)i, INFINITY};
    for (size_t j = set; j < b->count; j += s->plan->neighbours) {
      const float gap = gap_between(b, i, j);
      if (gap < best.gap && gap > tiny && assigned[b->items[j]] < 0 &&
          (!s->plan->same_strata || stratum[b->items[j]] == own)) {
        best = (neighbour){(int)j, gap};
      }
    }
    near[set] = best;
    least = best.gap < least ? best.gap : least;
  }
  return least;
}

/* The geometric mean cost of swapping an item with its nearest neighbour. */
static double start_search(const runtime *rt, const search *s) {
  parts_block *const b = s->b;
  for (size_t i = 0; i < b->count; i++) {
    b->diagonal[i] = b->gram[i * b->stride + i];
    b->part[i] = s->a->part[b->items[i]];
    if (b->slot_of) {
      b->slot_of[b->items[i]] = (int)i;
    }
  }
  double logs = 0;
  size_t found = 0;
  for (size_t i = 0; i < b->count; i++) {
    if (s->a->rules->assigned[b->items[i]] >= 0) {
      continue;
    }
    const size_t part = (size_t)b->part[i];
    const double cost = list_neighbours(s, i) * 2 * coupling_of(&s->coupling, part, part);
    logs += isfinite(cost) && cost > 0 ? log(cost) : 0;
    found += isfinite(cost) && cost > 0;
    runtime_poll(rt, (double)b->count);
  }
  return found > 0 ? exp(logs / (double)found) : 0;
}

static bool has_copy_in(const search *s, int item, int part) {
  const int *const source = s->plan->source;
  int first = item;
  while (first > 0 && source[first - 1] == source[item]) {
    first--;
  }
  for (int u = first; (size_t)u < s->a->rules->items && source[u] == source[item]; u++) {
    if (s->a->part[u] == part) {
      return true;
    }
  }
  return false;
}

static exchange swap_of(const parts_block *b, size_t i, size_t j) {
  return (exchange){{b->part[i], b->part[j]}, 2, {b->items[i], b->items[j]}};
}

static bool is_allowed(const search *s, const exchange *swap) {
  const part_rules *const r = s->a->rules;
  const int item = swap->items[0];
  const int partner = swap->items[1];
  if (r->assigned[partner] >= 0) {
    return false;
  }
  if (s->plan->source &&
      (has_copy_in(s, item, swap->parts[1]) || has_copy_in(s, partner, swap->parts[0]))) {
    return false;
  }
  if (!r->grouped && r->stratum[item] == r->stratum[partner]) {
    return true;
  }
  return !s->plan->same_strata && keeps_rules(s->a, swap);
}

static void make_exchange(const search *s, const exchange *e, const size_t *slots) {
  parts_block *const b = s->b;
  const coupling *const c = &s->coupling;
  const float *rows[MOST_EXCHANGED];
  float signs[MOST_EXCHANGED];
  for (size_t i = 0; i < e->count; i++) {
    const bool leaves_first = b->part[slots[i]] == e->parts[0];
    rows[i] = b->gram + slots[i] * b->stride;
    signs[i] = leaves_first ? 1 : -1;
    b->part[slots[i]] = e->parts[leaves_first];
  }
  for (size_t i = 0; i < coupled_count(c); i++) {
    const size_t p = coupled_part(c, e->parts, i);
    const double gain =
        coupling_of(c, p, (size_t)e->parts[1]) - coupling_of(c, p, (size_t)e->parts[0]);
    float factors[MOST_EXCHANGED];
    for (size_t j = 0; j < e->count; j++) {
      factors[j] = (float)gain * signs[j];
    }
    for (size_t j = 0; gain != 0 && j < e->count; j += 2) {
      simd->combine_f32(b->fields + p * b->stride, rows + j, factors + j, min_size(2, e->count - j),
                        b->count);
    }
  }
  if (!s->plan->same_strata) {
    apply_exchange(s->a, e);
    return;
  }
  /* Other threads share the tallies, and this swap changes none. */
  for (size_t i = 0; i < e->count; i++) {
    s->a->part[e->items[i]] = b->part[slots[i]];
  }
}

/* Draws the item's partner, or none, from the Boltzmann distribution: see anneal.c. */
static void redraw(search *s, size_t i) {
  const parts_block *const b = s->b;
  neighbour *const near = neighbours_of(s, i);
  const size_t partners = s->plan->neighbours + FAR_PARTNERS;
  const size_t far = rng_below(s->stream, b->count);
  for (size_t n = 0; n < FAR_PARTNERS; n++) {
    const size_t j = (far + n) % b->count;
    near[s->plan->neighbours + n] = (neighbour){(int)j, gap_between(b, i, j)};
  }
  const size_t p = (size_t)b->part[i];
  const float *const own = b->fields + p * b->stride;
  const float *const noise = b->noise + rng_below(s->stream, NOISE_STARTS);
  float least = -s->temperature * noise[partners] - 1e-30F;
  size_t best = i;
  float best_noise = 0;
  for (size_t n = 0; n < partners; n++) {
    const size_t j = (size_t)near[n].slot;
    const size_t q = (size_t)b->part[j];
    const float *const other = b->fields + q * b->stride;
    const float cost = 2 * ((other[i] - own[i]) + (own[j] - other[j])) +
                       (float)curvature_of(&s->coupling, p, q) * near[n].gap -
                       s->temperature * noise[n];
    if (cost < least && q != p) {
      const exchange swap = swap_of(b, i, j);
      if (is_allowed(s, &swap)) {
        least = cost;
        best = j;
        best_noise = noise[n];
      }
    }
  }
  if (best != i) {
    const exchange swap = swap_of(b, i, best);
    make_exchange(s, &swap, (const size_t[]){i, best});
    s->imbalance += least + s->temperature * best_noise;
  }
}

/* A Metropolis step with several groups, whose sizes may match where no two do. */
static void try_exchange(search *s, size_t slot) {
  const parts_block *const b = s->b;
  const int partner = b->items[rng_below(s->stream, b->count)];
  const exchange e = draw_exchange(s->a, b->items[slot], partner, b->items, b->count, s->stream);
  if (s->a->rules->assigned[partner] >= 0 || !keeps_rules(s->a, &e)) {
    return;
  }
  const size_t from = (size_t)e.parts[0];
  const size_t to = (size_t)e.parts[1];
  size_t slots[MOST_EXCHANGED];
  double signs[MOST_EXCHANGED];
  double linear = 0;
  double square = 0;
  for (size_t i = 0; i < e.count; i++) {
    slots[i] = (size_t)b->slot_of[e.items[i]];
    signs[i] = b->part[slots[i]] == e.parts[0] ? 1 : -1;
    linear +=
        signs[i] * (b->fields[to * b->stride + slots[i]] - b->fields[from * b->stride + slots[i]]);
    for (size_t j = 0; j <= i; j++) {
      square += (j < i ? 2 : 1) * signs[i] * signs[j] * b->gram[slots[i] * b->stride + slots[j]];
    }
  }
  const double cost = 2 * linear + curvature_of(&s->coupling, from, to) * square;
  if (cost < -s->temperature * log(rng_uniform(s->stream))) {
    make_exchange(s, &e, slots);
    s->imbalance += cost;
  }
}

/* A part's squared error is the sum of its own field over its items. Its weight follows that,
 * within bounds, so that an outlier's part cannot spoil all others. */
static void level_parts(const search *s) {
  const parts_block *const b = s->b;
  const size_t parts = s->coupling.parts;
  double mean = 0;
  memset(b->errors, 0, parts * sizeof(double));
  for (size_t i = 0; i < b->count; i++) {
    const size_t p = (size_t)b->part[i];
    const double term = b->fields[p * b->stride + i] / b->weights[p] * s->plan->coupling.values[p];
    b->errors[p] += term;
    mean += term / (double)parts;
  }
  for (size_t p = 0; mean > 0 && p < parts; p++) {
    const double first = s->plan->coupling.values[p];
    const double wanted = b->weights[p] * pow(fmax(b->errors[p] / mean, 0.1), 0.3);
    const double weight = fmin(fmax(wanted, first / 3), 3 * first);
    for (size_t i = 0; i < b->count; i++) {
      b->fields[p * b->stride + i] *= (float)(weight / b->weights[p]);
    }
    b->weights[p] = weight;
  }
}

static double imbalance_of(const parts_block *b) {
  double sum = 0;
  for (size_t i = 0; i < b->count; i++) {
    sum += b->fields[(size_t)b->part[i] * b->stride + i];
  }
  return sum;
}

static bool is_at_goal(const search *s) {
  return s->plan->goal > 0 && s->imbalance <= s->plan->goal;
}

double anneal_parts(const runtime *rt, const parts_plan *plan, parts_block *b, assignment *a,
                    rng *stream) {
  search s = {plan, b, a, stream, plan->coupling, 0, 0};
  s.coupling.values = memcpy(b->weights, plan->coupling.values, a->rules->parts * sizeof(double));
  const double scale = start_search(rt, &s);
  s.imbalance = imbalance_of(b);
  const size_t warm = plan->sweeps - ceil_div(plan->sweeps, 16);
  const size_t exchanges = a->rules->grouped ? GROUP_EXCHANGES : 0;
  const double work = 3 * (double)plan->neighbours + 80 * (double)exchanges +
                      0.05 * (double)(b->count * coupled_count(&plan->coupling));
  for (size_t sweep = 0; sweep < plan->sweeps && !is_at_goal(&s); sweep++) {
    s.temperature =
        sweep < warm ? (float)(scale * temperature_at(plan->cooling, fraction(sweep, warm))) : 0;
    for (size_t i = 0; i < b->count && !is_at_goal(&s); i++) {
      if (a->rules->assigned[b->items[i]] >= 0) {
        continue;
      }
      redraw(&s, i);
      for (size_t n = 0; n < exchanges && !is_at_goal(&s); n++) {
        try_exchange(&s, i);
      }
    }
    if (plan->levelled && plan->goal == 0 && 2 * sweep > plan->sweeps) {
      level_parts(&s);
    }
    runtime_poll(rt, work * (double)b->count);
  }
  return s.imbalance;
}
