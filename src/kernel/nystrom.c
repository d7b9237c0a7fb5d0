#include "kernel/nystrom.h"

#include <R_ext/Lapack.h>
#include <string.h>

nystrom nystrom_create(const runtime *rt, const kernel *k, const int *rows, size_t count) {
  nystrom basis = {panel_of(rt, k, rows, count), ALLOCATE(rt, double, (count * count))};
  double *const gram = basis.factor;
  fill_gram(rt, k, rows, count, &basis.rows, gram);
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
  basis.factor = failed ? NULL : gram;
  return basis;
}

/* The triangular solves are written out, because R's BLAS may not be called from a thread. Without
 * a factor, as for a kernel that is not positive definite, every measure counts as 0. */
void nystrom_features(const nystrom *basis, double *potential) {
  const size_t count = basis->rows.count;
  for (size_t i = 1; i < count; i++) {
    if (!basis->factor) {
      potential[i] = 0;
      continue;
    }
    const double *const column = basis->factor + i * count;
    potential[i] =
        (potential[i] - potential[0] - simd->dot(column + 1, potential + 1, i - 1)) / column[i];
  }
  potential[0] = 0;
}

void nystrom_weights(const nystrom *basis, double *potential) {
  const size_t count = basis->rows.count;
  nystrom_features(basis, potential);
  if (!basis->factor) {
    return;
  }
  for (size_t i = count - 1; i > 0; i--) {
    const double *const column = basis->factor + i * count;
    potential[i] /= column[i];
    add_scaled(potential + 1, -potential[i], column + 1, i - 1);
    potential[0] -= potential[i];
  }
}

void nystrom_gram(const runtime *rt, const nystrom *basis, const double *potentials, size_t count,
                  double *gram) {
  const size_t width = basis->rows.count;
  double *const features = ALLOCATE(rt, double, (count * width));
  memcpy(features, potentials, count * width * sizeof(double));
  for (size_t i = 0; i < count; i++) {
    nystrom_features(basis, features + i * width);
    for (size_t j = 0; j <= i; j++) {
      gram[i * count + j] = gram[j * count + i] =
          simd->dot(features + i * width, features + j * width, width);
    }
    runtime_poll(rt, 0.2 * (double)((width + i) * width));
  }
}
