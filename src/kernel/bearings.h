/* The part of the energy kernel that few landmarks miss in many dimensions: the means. Rows there
 * lie about one radius R from their centre c, so -|x - y| is nearly sqrt(2) R b(x) . b(y), plus
 * terms in x or y alone, with the bearing b(x) = (x - c) / sqrt(|x - c|^2 + R^2). A far row's
 * bearing is bounded, as its pull on the others is. */
#ifndef MMDQUANT_BEARINGS_H
#define MMDQUANT_BEARINGS_H

#include "kernel/products.h"

typedef struct {
  size_t dims; /* 0 if the kernel has no use for them */
  double *centre;
  double radius;
} bearings;

/* The centre and the radius are those of the rows in `sample`. */
bearings bearings_create(const runtime *rt, const kernel *k, const panel *sample);

/* sums += the weighted bearings of `m`. */
void add_bearings(const bearings *b, const kernel *k, const measure *m, double *sums);
/* out[i] += the product, at rows[i], with a measure of total weight 0 that has these sums. */
void add_bearing_potential(const bearings *b, const kernel *k, const double *sums, const int *rows,
                           size_t count, double *out);

#endif
