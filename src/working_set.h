/* A round visits the members in batches of neighbours. A batch and a few good replacements for each
 * of its members make a working set, which is small enough to be solved with its Gram matrix in
 * cache while the other members are held. */
#ifndef MMDQUANT_WORKING_SET_H
#define MMDQUANT_WORKING_SET_H

#include "sort.h"
#include "subset.h"

enum { MAX_SHORTLIST = 32 };

typedef struct {
  size_t batch;       /* members in a working set, at most */
  size_t shortlist;   /* replacements for each of them */
  double temperature; /* of the noise in that choice */
  void (*solve)(const runtime *rt, subset *working, void *context);
  void *context;
} round_plan;

typedef struct {
  subset working; /* its members are its first slots */
  size_t first[2], seats;
  int *slots, *rows; /* of the working set, in the whole */
  float *lanes;
  size_t *noise_starts;
  panel members;
  double *values;
  keyed *order, *scratch;
} round_workspace;

round_workspace round_create(const runtime *rt, const subset *whole, const capacity *most,
                             size_t batch, size_t shortlist);
void run_round(const runtime *rt, subset *whole, const round_plan *plan, round_workspace *work,
               rng *stream);

#endif
