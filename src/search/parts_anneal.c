#include "search/parts_anneal.h"

#include "search/anneal.h"
#include "simd/simd.h"

#include <string.h>

enum { GAIN_TAGS = 64, NOISE_STARTS = 2048, GROUP_EXCHANGES = 16 };

parts_block parts_block_create(const runtime *rt, const parts_plan *plan, const part_rules *rules,
                               size_t most, size_t most_places, rng *stream) {
  /* An odd number of cache lines, so that the parts' fields at one place do not evict each other.
   */
  const size_t stride = whole_tiles(most_places) + WIDTH;
  return (parts_block){.stride = stride,
                       .items = ALLOCATE(rt, int, most),
                       .place = ALLOCATE(rt, int, most),
                       .first = ALLOCATE(rt, int, most_places + 1),
                       .gram = ALLOCATE(rt, float, (most_places * stride)),
                       .fields = ZEROS(rt, float, rules->parts *stride),
                       .part = ALLOCATE(rt, int, most),
                       .slot_of = rules->grouped ? ALLOCATE(rt, int, rules->items) : NULL,
                       .kind = ALLOCATE(rt, int, stride),
                       .diagonal = ZEROS(rt, float, stride),
                       .weights = ALLOCATE(rt, double, rules->parts),
                       .errors = ALLOCATE(rt, double, rules->parts),
                       .curvatures = ALLOCATE(rt, float, 2 * rules->parts),
                       .near = ALLOCATE(rt, neighbour, (most * (plan->neighbours + plan->far))),
                       .noise = noise_create(rt, NOISE_STARTS + GAIN_TAGS, stream)};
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

static neighbour partner_at(const parts_block *b, size_t u, size_t slot) {
  const size_t v = (size_t)b->place[slot];
  return (neighbour){(int)slot, (int)v,
                     b->diagonal[u] + b->diagonal[v] - 2 * b->gram[u * b->stride + v]};
}

static neighbour *neighbours_of(const search *s, size_t slot) {
  return s->b->near + slot * (s->plan->neighbours + s->plan->far);
}

/* The nearest place in each of several interleaved sets stands for the nearest places, and takes no
 * sorting. A duplicate is no use as a partner. Returns the least gap, or infinity. */
static float nearest_places(const parts_block *b, size_t u, size_t sets, int *nearest) {
  const int kind = b->kind[u];
  const float own = b->diagonal[u];
  const float tiny = 1e-5F * own;
  const float *const row = b->gram + u * b->stride;
  float gaps[TILE];
  int places[TILE];
  for (size_t set = 0; set < TILE; set++) {
    gaps[set] = INFINITY;
    places[set] = (int)u;
  }
  for (size_t from = 0; from < b->places; from += TILE) {
    /* Without a branch, so that it compiles to vectors. */
    for (int set = 0; set < TILE; set++) {
      const size_t v = from + (size_t)set;
      const float gap = own + b->diagonal[v] - 2 * row[v];
      const bool nearer = (gap < gaps[set]) & (gap > tiny) & (b->kind[v] == kind);
      gaps[set] = nearer ? gap : gaps[set];
      places[set] = nearer ? (int)from + set : places[set];
    }
  }
  float least = INFINITY;
  for (size_t set = TILE; set-- > 0;) {
    least = gaps[set] < least ? gaps[set] : least;
    const bool outdone = set + sets < TILE && gaps[set + sets] < gaps[set];
    const size_t better = outdone ? set + sets : set;
    gaps[set] = gaps[better];
    nearest[set] = places[set] = places[better];
  }
  return least;
}

/* Each item at the place gets a random one from each of the nearest places. */
static float list_neighbours(const search *s, size_t u) {
  const parts_block *const b = s->b;
  int nearest[TILE];
  const float least = nearest_places(b, u, s->plan->neighbours, nearest);
  for (int slot = b->first[u]; slot < b->first[u + 1]; slot++) {
    neighbour *const near = neighbours_of(s, (size_t)slot);
    for (size_t n = 0; n < s->plan->neighbours; n++) {
      const int *const first = b->first + nearest[n];
      near[n] =
          partner_at(b, u, (size_t)*first + rng_below(s->stream, (size_t)(first[1] - *first)));
    }
  }
  return least;
}

/* The geometric mean cost of swapping an item with its nearest neighbour. */
static double start_search(const runtime *rt, const search *s) {
  parts_block *const b = s->b;
  const part_rules *const r = s->a->rules;
  for (size_t i = 0; i < b->count; i++) {
    const int item = b->items[i];
    const size_t u = (size_t)b->place[i];
    b->diagonal[u] = b->gram[u * b->stride + u];
    b->kind[u] = r->assigned[item] >= 0 ? -1 : s->plan->same_strata * r->stratum[item];
    b->part[i] = s->a->part[item];
    if (b->slot_of) {
      b->slot_of[item] = (int)i;
    }
  }
  for (size_t u = b->places; u < b->stride; u++) {
    b->kind[u] = -1;
  }
  double logs = 0;
  double found = 0;
  for (size_t u = 0; u < b->places; u++) {
    if (b->kind[u] < 0) {
      continue;
    }
    const size_t part = (size_t)b->part[b->first[u]];
    const double cost = list_neighbours(s, u) * 2 * coupling_of(&s->coupling, part, part);
    if (isfinite(cost) && cost > 0) {
      logs += (b->first[u + 1] - b->first[u]) * log(cost);
      found += b->first[u + 1] - b->first[u];
    }
    runtime_poll(rt, 0.5 * (double)b->places);
  }
  return found > 0 ? exp(logs / found) : 0;
}

/* The curvature between parts p and q is at [q - p] of the pointer that curvatures_from() gives. */
static void set_curvatures(const search *s) {
  const coupling *const c = &s->coupling;
  for (size_t q = 0; q < c->parts; q++) {
    if (c->circulant) {
      s->b->curvatures[c->parts + q] = s->b->curvatures[c->parts - q] =
          (float)curvature_of(c, 0, q);
    } else {
      s->b->curvatures[q] = (float)c->values[q];
    }
  }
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
    rows[i] = b->gram + (size_t)b->place[slots[i]] * b->stride;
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
                        b->places);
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

static void draw_far_partners(const search *s) {
  const parts_block *const b = s->b;
  for (size_t i = 0; i < b->count; i++) {
    neighbour *const far = neighbours_of(s, i) + s->plan->neighbours;
    for (size_t n = 0, j = rng_below(s->stream, b->count); n < s->plan->far; n++) {
      far[n] = partner_at(b, (size_t)b->place[i], j);
      j = j + 1 < b->count ? j + 1 : 0;
    }
  }
}

/* An integer that sorts as the value does, with its last bits replaced by `tag`. A gain is a
 * positive value, and only those need to sort. */
static inline int32_t tagged_gain(float gain, size_t tag) {
  int32_t bits = 0;
  memcpy(&bits, &gain, sizeof bits);
  return bits - (bits & (GAIN_TAGS - 1)) + (int32_t)tag;
}

/* Draws the item's partner, or none, from the Boltzmann distribution: see anneal.c. The rules are
 * slow to test, so only the partner that is drawn meets them. */
static void redraw(search *s, size_t i) {
  const parts_block *const b = s->b;
  const neighbour *const near = neighbours_of(s, i);
  const size_t partners = s->plan->neighbours + s->plan->far;
  const size_t u = (size_t)b->place[i];
  const size_t p = (size_t)b->part[i];
  const bool circulant = s->coupling.circulant;
  const float *const curvatures = b->curvatures + (circulant ? s->coupling.parts - p : 0);
  const float own_curvature = circulant ? 0 : curvatures[p];
  const float *const own = b->fields + p * b->stride;
  const float *const noise = b->noise + rng_below(s->stream, NOISE_STARTS);
  const float temperature = s->temperature;
  const float staying = temperature * noise[partners] + 1e-30F;
  float costs[GAIN_TAGS];
  int32_t gains[GAIN_TAGS];
  int32_t best = 0;
  for (size_t n = 0; n < partners; n++) {
    const size_t v = (size_t)near[n].place;
    const size_t q = (size_t)b->part[near[n].slot];
    const float *const other = b->fields + q * b->stride;
    costs[n] = 2 * ((other[u] - own[u]) + (own[v] - other[v])) +
               (own_curvature + curvatures[q]) * near[n].gap;
    gains[n] = tagged_gain(temperature * noise[n] - staying - costs[n], n) * (q != p);
    best = gains[n] > best ? gains[n] : best;
  }
  while (best >= GAIN_TAGS) {
    const size_t drawn = (size_t)best % GAIN_TAGS;
    const size_t slots[] = {i, (size_t)near[drawn].slot};
    const exchange swap = swap_of(b, i, slots[1]);
    if (is_allowed(s, &swap)) {
      make_exchange(s, &swap, slots);
      s->imbalance += costs[drawn];
      return;
    }
    best = gains[drawn] = 0;
    for (size_t n = 0; n < partners; n++) {
      best = gains[n] > best ? gains[n] : best;
    }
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
  set_curvatures(s);
}

static double imbalance_of(const parts_block *b) {
  double sum = 0;
  for (size_t i = 0; i < b->count; i++) {
    sum += b->fields[(size_t)b->part[i] * b->stride + (size_t)b->place[i]];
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
  set_curvatures(&s);
  s.imbalance = imbalance_of(b);
  const size_t warm = plan->sweeps - ceil_div(plan->sweeps, 16);
  const size_t exchanges = a->rules->grouped ? GROUP_EXCHANGES : 0;
  const double work = 3 * (double)plan->neighbours + 80 * (double)exchanges +
                      0.05 * (double)(b->places * coupled_count(&plan->coupling));
  for (size_t sweep = 0; sweep < plan->sweeps && !is_at_goal(&s); sweep++) {
    s.temperature =
        sweep < warm ? (float)(scale * temperature_at(plan->cooling, fraction(sweep, warm))) : 0;
    if (sweep % plan->far_sweeps == 0) {
      draw_far_partners(&s);
    }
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
