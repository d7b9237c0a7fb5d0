#ifndef MMDQUANT_GREEDY_H
#define MMDQUANT_GREEDY_H

#include "problem/selection.h"

typedef struct {
  double *cost, *barred;
  double *lowest; /* the best of each segment of candidates */
  size_t *open_picks;
} greedy_workspace;

greedy_workspace greedy_create(const runtime *rt, const capacity *most);

/* Takes, one by one, the slot that lowers the MMD most. It leaves in work->cost what one more copy
 * of each candidate would add to the value. False if the kernel has no finite value left to go by.
 */
bool greedy(const runtime *rt, const selection *p, greedy_workspace *work, int *slots);

#endif
