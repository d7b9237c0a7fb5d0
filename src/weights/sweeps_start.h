/* A start for sweeps. Random samples that each match the whole target err independently, so the
 * mean of their weights is close to the best. */
#ifndef MMDQUANT_SWEEPS_START_H
#define MMDQUANT_SWEEPS_START_H

#include "weights/sweeps.h"

/* The problem has at least SWEEP_BLOCK rows. Moments are only approached, by the penalty `rho`. */
void start_sweeps(sweeper *s, double rho, double *weights);

#endif
