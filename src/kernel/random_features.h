/* Random features whose inner product is an unbiased estimate of a radial kernel, on measures of
 * total weight zero. The energy kernel has slices; the others have Fourier features. */
#ifndef MMDQUANT_RANDOM_FEATURES_H
#define MMDQUANT_RANDOM_FEATURES_H

#include "kernel/products.h"
#include "base/rng.h"

enum { MAX_GROUPS = 8 };

/* DIRECTIONS features, which together are one independent estimate. */
typedef struct {
  double *directions;        /* one row for each numeric coordinate, then one for each level */
  double weight[DIRECTIONS]; /* Fourier: importance weights */
  double reach[DIRECTIONS];  /* slices: the root of a bound on the projections */
  double jitter[DIRECTIONS]; /* slices: where the grid of thresholds starts */
} feature_group;

typedef struct {
  const kernel *k;
  bool favour_tail;     /* importance sampling of high frequencies */
  size_t n_dims;        /* the dimension, with one coordinate for each level */
  size_t *first_level;  /* for each coded coordinate, and one past the last */
  double radius;        /* the largest norm of the numeric coordinates */
  size_t cells, groups; /* the sums that one feature keeps; the groups now drawn */
  feature_group group[MAX_GROUPS];
} features;

/* `points` is about how many rows the measures will have. */
features features_create(const runtime *rt, const kernel *k, size_t points, bool favour_tail);
features features_copy(const runtime *rt, const features *original);
void features_draw(features *f, size_t groups, rng *stream);

/* A sketch holds a measure's features, in features_sketch_size() values that start at zero. */
size_t features_sketch_size(const features *f);
void features_add(const runtime *rt, const features *f, const measure *m, double *sketch);
/* The squared norm of the measure, once for each group. */
void features_norms(const features *f, const double *sketch, double *norms);
/* Adds `factor` times the sum over groups of the product with K, at the rows of `at`. It uses the
 * sketch up. */
void features_apply(const runtime *rt, const features *f, double *sketch, double factor,
                    const measure *at, double *out);

#endif
