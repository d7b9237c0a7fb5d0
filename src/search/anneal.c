#include "search/anneal.h"

enum {
  LIST_LIFE = 16,    /* passes for which a list of rivals serves */
  FROZEN_DRAWS = 200 /* after so many without a move, colder ones would gain nothing */
};

const float *noise_create(const runtime *rt, size_t length, rng *stream) {
  float *const noise = ALLOCATE(rt, float, length);
  for (size_t i = 0; i < length; i++) {
    noise[i] = (float)rng_gumbel(stream);
  }
  return noise;
}

static void list_rivals(working_set *w, size_t member, rivals *r) {
  const subset *const s = &w->part;
  const float *const row = working_set_row(w, member);
  const float *const terms[] = {s->cost, s->barred, row, s->barred};
  ALIGNED float lanes[WIDTH];
  simd->lowest_f32(terms, 0, subset_level(s, member), 0, s->points.count, lanes);
  for (size_t lane = 0; lane < WIDTH; lane++) {
    const size_t slot = min_size(tag_of_f32(lanes[lane]), s->points.count - 1);
    r->slots[lane] = (uint16_t)slot;
    r->values[lane] = lanes[lane] < BARRED_F32 / 2 ? row[slot] : -BARRED_F32;
  }
}

/* The lowest cost less Gumbel noise is a draw from the Boltzmann law, and needs no exp(). */
static size_t draw_rival(const subset *s, size_t member, const rivals *r, float temperature,
                         const float *noise) {
  const float level = subset_level(s, member) - temperature * noise[WIDTH];
  const float least = simd->lowest_among(s->cost, r->slots, r->values, noise, temperature, level);
  if (!(least < -1e-30F)) { /* the margin keeps a tie, such as a duplicate row, from being a gain */
    return member;
  }
  const size_t slot = r->slots[tag_of_f32(least) % WIDTH];
  return s->barred[slot] == 0 ? slot : member;
}

/* Returns how many members moved. */
static size_t run_pass(const runtime *rt, working_set *w, const annealing *plan, size_t pass,
                       float temperature) {
  const subset *const s = &w->part;
  size_t moved = 0;
  for (size_t position = 0; position < s->size; position++) {
    const size_t member = (size_t)s->members[position];
    rivals *const r = plan->lists + member;
    if (r->expires <= pass || temperature == 0) {
      list_rivals(w, member, r);
      r->expires = pass + LIST_LIFE;
    }
    const float *const noise = plan->noise + rng_below(plan->stream, RIVAL_STARTS);
    const size_t drawn = draw_rival(s, member, r, temperature, noise);
    if (drawn != member) {
      working_set_swap(w, position, drawn);
      moved++;
    }
  }
  runtime_poll(rt, 10 * (double)s->size +
                       (double)((moved + 1) * s->points.count) * (0.1 + kernel_work(s->k) / 4));
  return moved;
}

void anneal_working_set(const runtime *rt, working_set *w, void *context) {
  const annealing *const plan = context;
  for (size_t slot = 0; slot < w->part.points.count; slot++) {
    plan->lists[slot].expires = 0;
  }
  multipliers_enter(plan->limits, w, plan->passes);
  const size_t warm = plan->cooling.hot > 0 ? plan->passes : 0;
  for (size_t pass = 0, idle = 0; pass < warm && idle < FROZEN_DRAWS; pass++) {
    const double temperature = w->spacing * temperature_at(plan->cooling, fraction(pass + 1, warm));
    const size_t moved = run_pass(rt, w, plan, pass, (float)temperature);
    const bool steered = multipliers_steer(plan->limits, w, temperature);
    idle = moved > 0 || steered ? 0 : idle + w->part.size;
  }
  for (size_t pass = 0; plan->quench && pass < plan->passes; pass++) {
    const size_t moved = run_pass(rt, w, plan, 0, 0);
    if (!multipliers_steer(plan->limits, w, 0) && moved == 0) {
      break;
    }
  }
  multipliers_leave(plan->limits, w);
}
