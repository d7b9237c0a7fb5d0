/* Follows a local minimum as lambda1 grows, with lambda2 in proportion. An event is where its face
 * stops being the right one: a weight meets or leaves a bound, clusters merge or split, or the
 * Hessian turns indefinite. */
#ifndef MMDQUANT_PATH_H
#define MMDQUANT_PATH_H

#include "weights/newton.h"

/* Receives the solution just past an event, with the event's name as in ?mmd_path. */
typedef void (*event_visitor)(void *data, const char *event, const descent_problem *problem,
                              const double *weights, descent_report report);

/* `weights` solve the problem, whose lambda1 is positive. They end as the last solution. */
void follow_events(const runtime *rt, const descent_problem *problem, newton_workspace *work,
                   double *weights, event_visitor visit, void *data);

#endif
