/* Block coordinate descent for the convex solver. A sweep cuts rows into blocks of neighbours, and
 * improves one block after another, each at its own total weight and with the changes before it in
 * its gradient. The next sweep cuts elsewhere. Blocks see the Gram matrix's small eigenvalues,
 * which a low rank does not, and a sweep needs each pair of rows only once, in single precision. */
#ifndef MMDQUANT_SWEEPS_H
#define MMDQUANT_SWEEPS_H

#include "data/direction.h"
#include "kernel/rough_product.h"
#include "weights/convex_steps.h"

enum { SWEEP_BLOCK = 1024, BLOCK_RANK = 96, SWEEP_ITERATIONS = 10 };

typedef enum { NEIGHBOURS, AT_RANDOM } cut_kind;

typedef struct {
  const int *rows; /* all of them; it improves the first `count` */
  size_t count;
  cut_kind kind;
  size_t iterations;      /* for each block */
  double goal;            /* a block stops at this duality gap times its total weight */
  double rho;             /* the moments' penalty */
  const double *gradient; /* at all rows */
} sweep_request;

typedef struct {
  const runtime *rt;
  const convex_problem *problem;
  convex_steps *pair[2]; /* for two blocks at a time, each in a task */
  rough_workspace rough;
  direction across;
  rng stream;
  ranked *items, *scratch;
  int *rows; /* block by block, and then those that the sweep left out */
  size_t blocks;
  size_t *first; /* of each block among `rows`, and one past the last */
  /* The weights' changes that are not 0, block by block. */
  int *changed;
  double *changes;
  size_t *first_change;
  double *product, *residual; /* K times the changes, in the order of `rows`; A times them */
} sweeper;

/* The kernel must suit rough products. */
sweeper sweeper_create(const runtime *rt, const convex_problem *p);

/* The part of the problem's set for `count` rows with this total, after division by the total. */
simplex block_set(const convex_problem *p, size_t count, double total, double max_norm2);
/* Of opening a block and solving it. */
double block_work(const kernel *k);

/* Returns the fall of the objective. */
double sweep_blocks(sweeper *s, const sweep_request *request, double *weights);
/* potential += K times the changes of the last sweep, which has done half of that work. */
void add_sweep_product(sweeper *s, double *potential);
/* Of the last sweep, with that product. */
double sweep_work(const sweeper *s);
/* The norm of its changes. */
double sweep_length(const sweeper *s);

#endif
