/* The laws of the Fourier frequencies of the Gaussian, IMQ and Matern kernels. */
#ifndef MMDQUANT_SPECTRUM_H
#define MMDQUANT_SPECTRUM_H

#include "kernel/kernel.h"
#include "base/rng.h"

enum { RUNGS = 8 };

/* The length of a frequency in `n_dims` dimensions. Rung 0 draws from the kernel's own law, and
 * higher rungs from ever further out in its tail. `weight` is the importance weight when every
 * rung is used equally. */
double spectrum_draw(const kernel *k, size_t n_dims, size_t rung, rng *stream, double *weight);

#endif
