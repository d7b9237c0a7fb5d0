/* Kernels whose values the user has stored. */
#ifndef MMDQUANT_LOOKUP_H
#define MMDQUANT_LOOKUP_H

#include <stddef.h>

/* The kernel is (stored - offset) * gain. The offset changes no MMD, and with the gain it brings
 * any matrix into the range of single precision. */
typedef struct {
  const double *stored;
  size_t rows;
  double offset, gain;
} stored_kernel;

/* Both are a kernel_lookup on a stored_kernel: a square matrix, or a lower triangle without its
 * diagonal of zeros. */
void lookup_square(const void *source, const int *a, size_t a_count, const int *b, size_t b_count,
                   double *out);
void lookup_triangle(const void *source, const int *a, size_t a_count, const int *b, size_t b_count,
                     double *out);

#endif
