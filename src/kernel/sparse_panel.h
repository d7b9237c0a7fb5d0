/* Sparse points packed for distances. Each SPAN of slots has a hash table from a coordinate to the
 * slots that have it, so a pair of points costs only the coordinates that they share. */
#ifndef MMDQUANT_SPARSE_PANEL_H
#define MMDQUANT_SPARSE_PANEL_H

#include "data/points.h"
#include "simd/simd.h"

typedef struct sparse_panel sparse_panel;

/* Room for `count` of the `rows`, or if those are NULL for any `count` different rows. */
sparse_panel *sparse_panel_create(const runtime *rt, const point_set *x, const int *rows,
                                  size_t count);
/* Packs the slots from `from`, a multiple of SPAN, to `to`. Earlier ones must be packed already. */
void sparse_panel_fill(sparse_panel *p, const point_set *x, const int *rows, size_t from,
                       size_t to);

/* out[j] = k(row, slot from + j) for a radial kernel, on whole tiles of at most SPAN `columns`. */
void sparse_kernel_row(const formula *k, const point_set *x, int row, const sparse_panel *p,
                       size_t from, size_t columns, double *out);

#endif
