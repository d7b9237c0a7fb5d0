/* The weights that minimise the squared MMD, w'K w - 2 m'w + |m|^2, with a certificate. K is never
 * stored. A working set of rows is improved, as a whole (convex_steps.h) or if it is large block by
 * block (sweeps.h); the gradient on all rows then gives the duality gap and the next working set.
 * Linear constraints enter as in moment_terms.h, and their multipliers move once for each set. */
#ifndef MMDQUANT_CONVEX_H
#define MMDQUANT_CONVEX_H

#include "kernel/kernel.h"
#include "weights/prox.h"

/* A sample of the target's rows, which are stored with the kernel's, and the embedding at them. */
typedef struct {
  const int *stored;
  const double *embedding;
  size_t count;
} target_probes;

typedef struct {
  const kernel *k;
  const double *embedding;
  double target_norm2;  /* NaN if it is not known: without probes, only `absolute` then counts */
  target_probes probes; /* if there are any, they give an estimate of it */
  simplex set;
  double relative, absolute; /* the gap allowed: a share of the squared MMD, or at least this */
  size_t estimate_after;     /* so many iterations, sweeps may stop on an estimate of the gap */
  size_t max_iterations;
  bool keep_start; /* or else many rows get a start from blocks */
  size_t moment_count;
  const double *moments;   /* A, whose values should be near 1 in size */
  double moment_tolerance; /* for each entry of A w */
  double kernel_size;      /* of a value of K */
} convex_problem;

typedef struct {
  size_t iterations;
  double squared_mmd;
  double gap;     /* the minimum is at most this far below */
  bool estimated; /* the gap is then no bound */
  bool converged;
  bool infeasible; /* no weights meet the moments, and these come near to the least |A w| */
} convex_report;

/* Improves `weights` in the set, which need not meet the moments. Rows with the same kernel values
 * and moments end with the same weight. */
convex_report minimise_convex(const runtime *rt, const convex_problem *problem, double *weights);

#endif
