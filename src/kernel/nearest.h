/* Nearest rows in a kernel's own distance, whose square is k(x, x) - 2 k(x, y) + k(y, y). */
#ifndef MMDQUANT_NEAREST_H
#define MMDQUANT_NEAREST_H

#include "kernel/kernel.h"

/* For each of the `rows`, the nearest slot of `among`; of several, the first. */
void nearest_slots(const runtime *rt, const kernel *k, const int *rows, size_t count,
                   const panel *among, int *out);

#endif
