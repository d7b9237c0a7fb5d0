/* Rows that the convex problem cannot tell apart. */
#ifndef MMDQUANT_COPIES_H
#define MMDQUANT_COPIES_H

#include "weights/convex.h"
#include "weights/moment_terms.h"

/* Gives rows with the same kernel values and moments their mean weight, which leaves K w as it is
 * and stays feasible. */
void average_copies(const runtime *rt, const convex_problem *p, const moment_terms *moments,
                    double *weights);

#endif
