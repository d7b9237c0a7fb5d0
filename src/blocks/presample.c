#include "blocks/presample.h"

#include "blocks/cut.h"

#include <math.h>

typedef struct {
  double least; /* the chance that keeps enough candidates */
  double due;   /* a row is kept each time this passes 1 */
} sampler;

/* One for each role, so they are indexed from FIXED. */
static sampler *samplers_create(const runtime *rt, const subset_problem *p, size_t size,
                                rng *stream) {
  sampler *const samplers = ZEROS(rt, sampler, p->rules.strata + OTHER_ROLES) + OTHER_ROLES;
  for (size_t row = 0; row < p->k->x.count; row++) {
    samplers[role_of(p, (int)row)].due++;
  }
  for (size_t stratum = 0; stratum < p->rules.strata; stratum++) {
    const double wanted = fraction(size, p->n) * (double)p->rules.n_pick[stratum];
    samplers[stratum].least = wanted / fmax(1, samplers[stratum].due);
  }
  samplers[FIXED].least = 1;
  for (int role = FIXED; role < (int)p->rules.strata; role++) {
    samplers[role].due = rng_uniform(stream);
  }
  return samplers;
}

measure presample(const runtime *rt, const subset_problem *p, size_t size, const double *demand,
                  rng stream) {
  const size_t count = p->k->x.count;
  /* In many dimensions the last few cuts barely narrow a neighbourhood. */
  const size_t kept_in_leaf = p->k->x.dims < 8 ? 2 : 32;
  const int *const order =
      order_rows(rt, p->k, max_size(8, kept_in_leaf * count / size), rng_child(stream, 0));
  sampler *const samplers = samplers_create(rt, p, demand ? size / 4 + p->n : size, &stream);
  int *const rows = ALLOCATE(rt, int, count);
  double *const chances = ALLOCATE(rt, double, count);
  size_t kept = 0;
  /* Systematic sampling along the order takes one row from each small neighbourhood. */
  for (size_t i = 0; i < count; i++) {
    const int row = order[i];
    sampler *const s = samplers + role_of(p, row);
    const double weight = fmax(weight_of(&p->target, row), demand ? demand[row] : 0);
    const double chance = fmin(1, fmax(s->least, (double)size * weight));
    s->due += chance;
    if (s->due >= 1) {
      s->due--;
      rows[kept] = row;
      chances[kept++] = chance;
    }
  }
  return (measure){rows, chances, kept, 1};
}
