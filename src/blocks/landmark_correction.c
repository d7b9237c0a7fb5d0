#include "blocks/landmark_correction.h"

#include "simd/simd.h"

#include <R_ext/Lapack.h>

far_field far_field_create(const runtime *rt, const kernel *k, const int *landmarks, size_t count) {
  far_field f = {k, panel_of(rt, k, landmarks, count), ALLOCATE(rt, double, (count * count))};
  double *const gram = f.factor;
  fill_gram(rt, k, landmarks, count, &f.landmarks, gram);
  double trace = 1e-100;
  for (size_t i = 1; i < count; i++) {
    for (size_t j = 1; j <= i; j++) {
      gram[i * count + j] += gram[0] - gram[i] - gram[j];
    }
    trace += gram[i * count + i];
  }
  for (size_t i = 1; i < count; i++) {
    gram[i * count + i] += 1e-10 * trace + 1e-12; /* landmarks may coincide */
  }
  const int size = (int)count - 1;
  const int stride = (int)count;
  int failed = 0;
  F77_CALL(dpotrf)("U", &size, gram + count + 1, &stride, &failed FCONE);
  f.factor = failed ? NULL : gram;
  return f;
}

void far_field_apply(const runtime *rt, const far_field *f, double *potential, const panel *at,
                     double *out) {
  const size_t count = f->landmarks.count;
  double *const charges = potential;
  if (!f->factor) {
    return;
  }
  /* Two triangular solves, written out because R's BLAS may not be called from a thread. */
  for (size_t i = 1; i < count; i++) {
    const double *const column = f->factor + i * count;
    charges[i] =
        (potential[i] - potential[0] - simd->dot(column + 1, charges + 1, i - 1)) / column[i];
  }
  charges[0] = 0;
  for (size_t i = count - 1; i > 0; i--) {
    const double *const column = f->factor + i * count;
    charges[i] /= column[i];
    add_scaled(charges + 1, -charges[i], column + 1, i - 1);
    charges[0] -= charges[i];
  }
  const measure equivalent = {f->landmarks.rows, charges, count, 1};
  add_product(rt, f->k, &equivalent, at, out);
}
