#include "presample.h"

#include "partition.h"

#include <math.h>
#include <string.h>

typedef struct {
  double least; /* the chance that keeps enough candidates */
  double due;   /* a row is kept each time this passes 1 */
} sampler;

/* One for each role, so they are indexed from FIXED. */
static sampler *samplers_create(const runtime *rt, const request *r, size_t size, rng *stream) {
  sampler *const samplers = ZEROS(rt, sampler, r->strata + OTHER_ROLES) + OTHER_ROLES;
  for (size_t row = 0; row < r->k->rows; row++) {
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

const presample *presample_rows(const runtime *rt, const request *r, size_t size, rng stream) {
  const kernel *const k = r->k;
  const request unseated = {.k = k};
  const size_t leaf = larger(8, 2 * k->rows / size);
  const partition order = partition_rows(rt, &unseated, leaf, rng_child(stream, 0));
  sampler *const samplers = samplers_create(rt, r, size, &stream);

  /* Systematic sampling along the order takes one row from each small neighbourhood. */
  const size_t room = smaller(k->rows, 2 * size + r->n + r->strata + 2);
  int *const rows = ALLOCATE(rt, int, room);
  int *const roles = ALLOCATE(rt, int, room);
  double *const weights = ALLOCATE(rt, double, room);
  size_t kept = 0;
  double total = 0;
  for (size_t i = 0; i < k->rows && kept < room; i++) {
    const int row = order.rows[i];
    sampler *const s = samplers + role_of(r, row);
    const double chance = fmin(1, fmax(s->least, (double)size * weight_of(r, row)));
    s->due += chance;
    if (s->due >= 1) {
      s->due--;
      rows[kept] = row;
      roles[kept] = role_of(r, row);
      weights[kept] = weight_of(r, row) / chance;
      total += weights[kept++];
    }
  }
  double *const points = ALLOCATE(rt, double, kept * k->dims);
  for (size_t i = 0; i < kept; i++) {
    weights[i] /= total;
    memcpy(points + i * k->dims, kernel_point(k, rows[i]), k->dims * sizeof(double));
  }
  presample *const sample = ALLOCATE(rt, presample, 1);
  *sample = (presample){*k, *r, rows};
  sample->k.rows = kept;
  sample->k.points = points;
  sample->asked.k = &sample->k;
  sample->asked.weights = r->weights || r->roles ? weights : NULL;
  sample->asked.roles = r->roles ? roles : NULL;
  return sample;
}
