/* The median distance between rows: the default bandwidth. */
#ifndef MMDQUANT_MEDIAN_H
#define MMDQUANT_MEDIAN_H

#include "kernel/kernel.h"

/* Over all pairs of a small panel, under the energy kernel. Where most pairs are copies it is that
 * of the others, and 0 if there are none. */
double median_distance(const runtime *rt, const kernel *k, const panel *p);

#endif
