#include "blocks/presample.h"

#include "blocks/cut.h"

#include <math.h>
#include <string.h>

typedef struct {
  double least; /* the chance that keeps enough candidates */
  double due;   /* a row is kept each time this passes 1 */
} sampler;

/* One for each role, so they are indexed from FIXED. */
static sampler *samplers_create(const runtime *rt, const request *r, size_t size, rng *stream) {
  sampler *const samplers = ZEROS(rt, sampler, r->strata + OTHER_ROLES) + OTHER_ROLES;
  for (size_t row = 0; row < r->k->x.count; row++) {
    samplers[role_of(r, (int)row)].due++;
  }
  for (size_t stratum = 0; stratum < r->strata; stratum++) {
    const double wanted = fraction(size, r->n) * (double)r->seats[stratum];
    samplers[stratum].least = wanted / fmax(1, samplers[stratum].due);
  }
  samplers[FIXED].least = 1;
  for (int role = FIXED; role < (int)r->strata; role++) {
    samplers[role].due = rng_uniform(stream);
  }
  return samplers;
}

static double chance_of(const request *r, const sampler *samplers, size_t size, int row) {
  return fmin(1, fmax(samplers[role_of(r, row)].least, (double)size * weight_of(r, row)));
}

/* A kept row also weighs for the rows that it stands for. */
static void carry_over_rules(const runtime *rt, const request *r, const sampler *samplers,
                             size_t size, presample *sample) {
  const size_t kept = sample->k.x.count;
  int *const roles = ALLOCATE(rt, int, kept);
  double *const weights = ALLOCATE(rt, double, kept);
  double total = 0;
  for (size_t i = 0; i < kept; i++) {
    const int row = sample->rows[i];
    roles[i] = role_of(r, row);
    weights[i] = weight_of(r, row) / chance_of(r, samplers, size, row);
    total += weights[i];
  }
  for (size_t i = 0; i < kept; i++) {
    weights[i] /= total;
  }
  sample->asked.weights = weights;
  sample->asked.roles = r->roles ? roles : NULL;
}

const presample *presample_rows(const runtime *rt, const request *r, size_t size, rng stream) {
  const kernel *const k = r->k;
  const int *const order =
      order_rows(rt, k, max_size(8, 2 * k->x.count / size), rng_child(stream, 0));
  sampler *const samplers = samplers_create(rt, r, size, &stream);

  /* Systematic sampling along the order takes one row from each small neighbourhood. */
  const bool even = !r->weights && !r->roles;
  const size_t room = min_size(k->x.count, (even ? size : 2 * size + r->n) + r->strata + 2);
  int *const rows = ALLOCATE(rt, int, room);
  size_t kept = 0;
  for (size_t i = 0; i < k->x.count && kept < room; i++) {
    sampler *const s = samplers + role_of(r, order[i]);
    s->due += chance_of(r, samplers, size, order[i]);
    if (s->due >= 1) {
      s->due--;
      rows[kept++] = order[i];
    }
  }
  double *const values = ALLOCATE(rt, double, kept * k->x.dims);
  for (size_t i = 0; i < kept; i++) {
    memcpy(values + i * k->x.dims, kernel_point(k, rows[i]), k->x.dims * sizeof(double));
  }
  presample *const sample = ALLOCATE(rt, presample, 1);
  *sample = (presample){*k, *r, rows};
  sample->k.x.count = kept;
  sample->k.x.values = values;
  sample->k.x.index = NULL;
  sample->asked.k = &sample->k;
  if (!even) {
    carry_over_rules(rt, r, samplers, size, sample);
  }
  return sample;
}
