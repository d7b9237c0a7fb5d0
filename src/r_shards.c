/* Entry points for shards: their regions, and sketches that add up over them. Every process draws
 * the same features from one seed and one `frame`: a bound whose rows reach as far out, and to as
 * high a level, as any shard's. */
#include "blocks/regions.h"
#include "kernel/nystrom.h"
#include "r_convert.h"
#include "kernel/random_features.h"

#include <stdint.h>

/* The sketches of the weighted rows of `bound`, one batch of features after another. */
static SEXP sketch_rows(SEXP frame, SEXP bound, SEXP weights, SEXP batches, SEXP seed,
                        SEXP context) {
  runtime rt = as_runtime(context);
  const kernel extent = as_kernel(&rt, frame);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, R_NilValue, weights);
  const size_t rounds = (size_t)Rf_asInteger(batches);
  rng stream = as_stream(seed);
  features basis = features_create(&rt, &extent, SIZE_MAX, true);
  basis.k = &k;
  const size_t size = features_sketch_size(&basis);
  SEXP out = PROTECT(new_zeros(size * rounds));
  for (size_t round = 0; round < rounds; round++) {
    features_draw(&basis, MAX_GROUPS, &stream);
    features_add(&rt, &basis, &m, REAL(out) + round * size);
  }
  UNPROTECT(1);
  return out;
}

/* Independent estimates of the squared norm of the measure whose sketches these are. */
static SEXP sketch_norms(SEXP frame, SEXP sketches, SEXP batches, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel extent = as_kernel(&rt, frame);
  const size_t rounds = (size_t)Rf_asInteger(batches);
  rng stream = as_stream(seed);
  features basis = features_create(&rt, &extent, SIZE_MAX, true);
  const size_t size = features_sketch_size(&basis);
  const double *const sums = as_doubles(sketches, size * rounds);
  SEXP out = PROTECT(new_zeros(MAX_GROUPS * rounds));
  for (size_t round = 0; round < rounds; round++) {
    features_draw(&basis, MAX_GROUPS, &stream);
    features_norms(&basis, sums + round * size, REAL(out) + round * MAX_GROUPS);
  }
  UNPROTECT(1);
  return out;
}

/* The planes that cut the rows of `bound` into so many `regions` of equal weight. */
static SEXP region_planes(SEXP bound, SEXP weights, SEXP regions, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const size_t count = (size_t)Rf_asInteger(regions);
  const subset_problem p = {.k = &k, .target.weights = as_doubles(weights, k.x.count), .n = count};
  SEXP out = PROTECT(new_zeros((count - 1) * plane_size(&rt, &k.x)));
  cut_regions(&rt, &p, count, as_stream(seed), REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP row_regions(SEXP bound, SEXP planes, SEXP regions, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const size_t count = (size_t)Rf_asInteger(regions);
  int *const region = ALLOCATE(&rt, int, k.x.count);
  as_doubles(planes, (count - 1) * plane_size(&rt, &k.x)); /* checks the length */
  find_regions(&rt, &k.x, REAL(planes), count, as_stream(seed), region);
  return new_row_numbers(region, k.x.count);
}

/* The fields of `tallies` are those of region_tallies. */
static SEXP region_picks(SEXP tallies, SEXP n_pick, SEXP context) {
  const runtime rt = as_runtime(context);
  const size_t regions = (size_t)XLENGTH(field(tallies, "due"));
  const size_t strata = (size_t)XLENGTH(n_pick);
  const region_tallies t = {regions, strata, as_doubles(field(tallies, "due"), regions),
                            as_doubles(field(tallies, "mass"), regions * strata),
                            as_doubles(field(tallies, "count"), regions * strata)};
  SEXP out = PROTECT(new_zeros(regions * strata));
  allocate_regions(&rt, &t, INTEGER_RO(n_pick), REAL(out));
  UNPROTECT(1);
  return out;
}

/* The weights on all rows of `bound` that sum to 0 and have this potential there. */
static SEXP landmark_weights(SEXP bound, SEXP potential, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const panel all = as_panel(&rt, &k, R_NilValue);
  const nystrom basis = nystrom_create(&rt, &k, all.rows, all.count);
  SEXP out = new_zeros(all.count);
  add_scaled(REAL(out), 1, as_doubles(potential, all.count), all.count);
  nystrom_weights(&basis, REAL(out));
  return out;
}

const R_CallMethodDef shard_calls[] = {CALL_ENTRY(region_planes, 5),
                                       CALL_ENTRY(row_regions, 5),
                                       CALL_ENTRY(region_picks, 3),
                                       CALL_ENTRY(landmark_weights, 3),
                                       CALL_ENTRY(sketch_rows, 6),
                                       CALL_ENTRY(sketch_norms, 5),
                                       CALL_END};
