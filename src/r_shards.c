/* Entry points for sketches that add up over shards. Every process draws the same features from
 * one seed and one `frame`: a bound whose rows reach as far out, and to as high a level, as any
 * shard's. */
#include "data/direction.h"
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

/* The projection of points, laid out as those of `sample`, on its main direction. */
static SEXP project_rows(SEXP sample, SEXP values, SEXP seed, SEXP context) {
  runtime rt = as_runtime(context);
  point_set x = as_kernel(&rt, sample).x;
  rng stream = as_stream(seed);
  int rows[DIRECTION_SAMPLE];
  for (size_t i = 0; i < DIRECTION_SAMPLE; i++) {
    rows[i] = (int)rng_below(&stream, x.count);
  }
  direction widest = direction_create(&rt, &x);
  direction_fit(&widest, rows, DIRECTION_SAMPLE, &stream);
  x.index = NULL;
  x.values = as_doubles(values, x.dims * (size_t)Rf_ncols(values));
  SEXP out = new_zeros((size_t)Rf_ncols(values));
  for (int row = 0; row < XLENGTH(out); row++) {
    REAL(out)[row] = direction_project(&widest, row);
  }
  return out;
}

const R_CallMethodDef shard_calls[] = {CALL_ENTRY(project_rows, 4), CALL_ENTRY(sketch_rows, 6),
                                       CALL_ENTRY(sketch_norms, 5), CALL_END};
