/* Blocks solved alone leave errors that add up. So each block is told the error of those before
 * it, and cancels what it can. An error travels as its potential at a few landmarks, which is the
 * Nystrom approximation of the kernel between different blocks. */
#ifndef MMDQUANT_LANDMARK_CORRECTION_H
#define MMDQUANT_LANDMARK_CORRECTION_H

#include "kernel/products.h"

typedef struct {
  const kernel *k;
  panel landmarks;
  double *factor; /* Cholesky's, of the kernel centred on the first landmark */
} far_field;

far_field far_field_create(const runtime *rt, const kernel *k, const int *landmarks, size_t count);

/* Adds to `out` the potential, at the slots of `at`, of a measure of total weight zero whose
 * potential at the landmarks is `potential`. It uses `potential` up. */
void far_field_apply(const runtime *rt, const far_field *f, double *potential, const panel *at,
                     double *out);

#endif
