/* Follows a local minimum as lambda1 grows, with lambda2 in proportion. An event is where its face
 * stops being the right one: a weight meets or leaves a bound, clusters merge or split, or the
 * Hessian turns indefinite. */
#ifndef MMDQUANT_EVENTS_H
#define MMDQUANT_EVENTS_H

#include "weights/newton.h"

typedef struct {
  bool found;  /* false if the face is the last */
  bool jumped; /* the branch ended, and the weights fell to another one */
  double lambda1;
  descent_report report;
} event;

/* `weights` solve the problem, whose lambda1 is positive. They become the solution just past the
 * next event. */
event pass_event(const runtime *rt, const descent_problem *problem, double *weights);

#endif
