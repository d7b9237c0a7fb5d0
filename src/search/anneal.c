#include "search/anneal.h"

enum { NOISE_STARTS = 4096 };

const float *noise_create(const runtime *rt, rng *stream) {
  const size_t length = padded(NOISE_STARTS + TAG_RANGE);
  float *const noise = ALLOCATE(rt, float, length);
  for (size_t i = 0; i < length; i++) {
    noise[i] = (float)rng_gumbel(stream);
  }
  return noise;
}

/* The lowest cost less Gumbel noise is a draw from the Boltzmann law, and needs no exp(). */
static bool redraw(working_set *w, size_t position, float temperature, const float *noise) {
  const subset *const s = &w->part;
  const size_t member = (size_t)s->members[position];
  const float *const terms[] = {s->cost, s->barred, working_set_row(w, member), noise};
  const float least =
      simd->lowest_f32(terms, temperature, subset_level(s, member), 0, s->points.count, NULL);
  const size_t slot = tag_of_f32(least);
  /* The margin keeps a tie, such as a duplicate row, from passing for a gain. */
  const bool moves = least < -temperature * noise[member] - 1e-30F && slot < s->points.count &&
                     s->barred[slot] == 0;
  if (moves) {
    working_set_swap(w, position, slot);
  }
  return moves;
}

void anneal_working_set(const runtime *rt, working_set *w, void *context) {
  const annealing *const plan = context;
  for (size_t pass = 0; pass < plan->passes; pass++) {
    const double temperature =
        w->spacing * temperature_at(plan->cooling, fraction(pass + 1, plan->passes));
    size_t moved = 0;
    for (size_t position = 0; position < w->part.size; position++) {
      const float *const noise = plan->noise + rng_below(plan->stream, NOISE_STARTS);
      moved += redraw(w, position, (float)temperature, noise);
    }
    runtime_poll(rt, (double)(w->part.size * w->part.points.count) *
                         (0.1 + kernel_work(w->part.k) / 4));
    if (moved == 0 && temperature == 0) {
      return;
    }
  }
}
