/* The mean embedding of a kernel's rows and its gradient, at points that need not be among them. */
#ifndef MMDQUANT_POINT_GRADIENT_H
#define MMDQUANT_POINT_GRADIENT_H

#include "kernel/kernel.h"

/* For a radial or a product kernel. `points` and `gradients` are laid out as the kernel's points,
 * and both outputs must start at 0. A kink has the slope 0, and so has a category. */
void embedding_gradient(const runtime *rt, const kernel *k, const double *points, size_t count,
                        double *values, double *gradients);

#endif
