/* Regions are blocks of a table that no process holds. They are cut on a sample, and the cuts are
 * kept as planes, so that any other row can be sent to its region. */
#ifndef MMDQUANT_REGIONS_H
#define MMDQUANT_REGIONS_H

#include "blocks/cut.h"

/* The numbers that describe one plane. There is one plane fewer than regions. */
size_t plane_size(const runtime *rt, const point_set *x);

/* Cuts the rows of `p` into regions of equal mass. `planes` starts at zero. */
void cut_regions(const runtime *rt, const subset_problem *p, size_t regions, rng stream,
                 double *planes);

/* Writes the region of each row of `x`, from 0. */
void find_regions(const runtime *rt, const point_set *x, double *planes, size_t regions, rng stream,
                  int *region);

typedef struct {
  size_t regions, strata;
  const double *due;          /* each region's part of the target */
  const double *mass, *count; /* of the candidates of stratum s in region r, at [r * strata + s] */
} region_tallies;

/* Divides each stratum's n_pick, which its candidates must cover. `picks` starts at zero, and is
 * laid out as the tallies are. */
void allocate_regions(const runtime *rt, const region_tallies *t, const int *n_pick, double *picks);

#endif
