/* A face of the problem: which weights are at a bound, and which are tied in a cluster. On a face
 * the penalty is linear, so the objective is a quadratic in the masses of the free clusters. Its
 * Hessian is kept factored, and positive definite, while clusters come and go. */
#ifndef MMDQUANT_ACTIVE_SET_H
#define MMDQUANT_ACTIVE_SET_H

#include "weights/descent.h"
#include "weights/ldl.h"

typedef enum { PINNED, WAITING, ENTERING, MOVING } cluster_state;

/* A run of places in the order of the rows. It is named by its first place. */
typedef struct {
  size_t count;
  cluster_state state;
  double rate; /* of its weights, during a move */
} cluster;

typedef struct {
  const runtime *rt;
  const descent_problem *problem;
  double *weights;
  prox_workspace prox; /* also the scratch for sorting */
  int *order;   /* by decreasing weight; without lambda2, each row is a cluster in its own place */
  size_t *head; /* the cluster of each place */
  cluster *clusters;
  size_t *queue, served, queued; /* of the waiting clusters */

  /* The first moving cluster is the reference: it balances the others, which are the variables of
   * `hessian`. `gradient` is each one's half gradient less the reference's. */
  size_t *moving, movers, max_movers;
  ldl hessian;
  double *gradient, *with_reference, *direction;
  double *column, *reference_column;
} face;

/* The factors have room for `reserved` clusters, and allocate more if they need it. */
face face_create(const runtime *rt, size_t capacity, size_t reserved);
/* The face of feasible `weights`, which it goes on to change. Every free cluster waits. */
void face_open(face *f, const runtime *rt, const descent_problem *problem, double *weights);

/* Goes downhill to the minimum of the face, or of a smaller one that it meets on the way. False if
 * more than `max_movers` clusters are free. */
bool face_minimise(face *f);
/* Adds the waiting clusters to the factors. Where the Hessian would not be positive definite, it
 * descends to a smaller face if it `may_move`, and else returns false. */
bool face_factor(face *f, bool may_move);
/* Opens and factors the face of equal weights that are all free, which succeeds if the problem is
 * convex. It takes lambda2 and the cap out of the problem. */
bool face_factor_all(face *f, const runtime *rt, descent_problem *problem);
/* After factoring, goes to the quadratic's minimum, even if it lies outside the face. */
void face_extend(face *f);

/* Cuts the first `top` places off a cluster. Both parts wait, but for one that a bound holds. */
void face_split(face *f, size_t first, size_t top);
/* Renews the moving clusters' gradients from K w - m, and returns the reference's own. */
double face_refresh(face *f, const double *gradient);

static inline double face_level(const face *f, size_t place) {
  return f->weights[f->order[place]];
}

/* What the two penalties add to the mean half gradient of `count` tied places. */
static inline double penalty_gradient(const face *f, size_t first, size_t count) {
  const descent_problem *const p = f->problem;
  return p->lambda2 / 2 * ((double)p->set.size - (double)(2 * first + count)) -
         p->lambda1 * face_level(f, first);
}

#endif
