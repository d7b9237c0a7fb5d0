/* Nearest rows in a kernel's own distance, whose square is k(x, x) - 2 k(x, y) + k(y, y). */
#ifndef MMDQUANT_NEAREST_H
#define MMDQUANT_NEAREST_H

#include "kernel/kernel.h"

/* For each of the `rows`, the nearest slot of `among`; of several, the first. If `squared` is not
 * NULL, it gets the square of each row's distance from that slot. */
void nearest_slots(const runtime *rt, const kernel *k, const int *rows, size_t count,
                   const panel *among, int *out, double *squared);

/* For each slot: k(x, x) - k(x, y) at the nearest y that differs from it, or infinity. The kernel
 * is radial, and the panel small, as its Gram matrix is stored. */
void least_gaps(const runtime *rt, const kernel *k, const panel *p, double *out);

#endif
