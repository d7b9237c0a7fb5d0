/* Entry points for the proximal operators and the solvers of the relaxed problem. */
#include "weights/events.h"
#include "r_convert.h"
#include "weights/admm_start.h"

#include <string.h>

static SEXP copy_of(SEXP values, size_t size) {
  SEXP copy = PROTECT(new_zeros(size));
  memcpy(REAL(copy), as_doubles(values, size), size * sizeof(double));
  UNPROTECT(1);
  return copy;
}

/* A NULL `cap` leaves the simplex out. */
static SEXP prox(SEXP values, SEXP lambda, SEXP cap, SEXP context) {
  const runtime rt = as_runtime(context);
  const size_t size = (size_t)Rf_xlength(values);
  prox_workspace work = prox_create(&rt, size);
  SEXP out = PROTECT(copy_of(values, size));
  if (Rf_isNull(cap)) {
    prox_clustered(REAL(out), size, Rf_asReal(lambda), &work);
  } else {
    const simplex set = {size, Rf_asReal(cap), 1};
    prox_combined(REAL(out), &set, Rf_asReal(lambda), &work);
  }
  UNPROTECT(1);
  return out;
}

/* With `features` the slope is Algorithm 2's, around the `target` weights. Otherwise it is exact,
 * from the `embedding`, and from the `gram` matrix if there is one. */
static gradient as_gradient(const runtime *rt, const kernel *k, SEXP relaxed) {
  const size_t size = k->x.count;
  if (!Rf_isNull(field(relaxed, "features"))) {
    const features basis = features_create(rt, k, size, false);
    stochastic_state *const s = ALLOCATE(rt, stochastic_state, 1);
    *s = stochastic_create(rt, &basis, count_field(relaxed, "features"), size);
    s->stream = as_stream(field(relaxed, "seed"));
    s->size = size;
    s->anchor = as_doubles(field(relaxed, "target"), size);
    return stochastic_gradient(s);
  }
  const double *const embedding = as_doubles(field(relaxed, "embedding"), size);
  if (!Rf_isNull(field(relaxed, "gram"))) {
    dense_state *const s = ALLOCATE(rt, dense_state, 1);
    *s = (dense_state){size, as_doubles(field(relaxed, "gram"), size * size), embedding};
    return dense_gradient(s);
  }
  matrix_free_state *const s = ALLOCATE(rt, matrix_free_state, 1);
  *s = (matrix_free_state){k, as_panel(rt, k, R_NilValue), embedding};
  return matrix_free_gradient(s);
}

static SEXP weight_gradient(SEXP bound, SEXP relaxed, SEXP weights, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const gradient g = as_gradient(&rt, &k, relaxed);
  SEXP out = PROTECT(new_zeros(k.x.count));
  g.compute(&rt, g.state, as_doubles(weights, k.x.count), REAL(out));
  UNPROTECT(1);
  return out;
}

static descent_problem as_problem(const runtime *rt, const kernel *k, SEXP relaxed, SEXP settings) {
  return (descent_problem){.slope = as_gradient(rt, k, relaxed),
                           .set = {k->x.count, number_field(settings, "cap"), 1},
                           .lambda1 = number_field(settings, "lambda1"),
                           .lambda2 = number_field(settings, "lambda2"),
                           .max_iterations = count_field(settings, "max_iter"),
                           .tolerance = number_field(settings, "tol")};
}

static SEXP new_solution(SEXP weights, descent_report report, double lambda1, bool jumped) {
  const char *names[] = {"weights", "iterations", "residual", "lambda1", "jumped", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(out, 0, weights);
  SET_VECTOR_ELT(out, 1, Rf_ScalarInteger((int)report.iterations));
  SET_VECTOR_ELT(out, 2, Rf_ScalarReal(report.residual));
  SET_VECTOR_ELT(out, 3, Rf_ScalarReal(lambda1));
  SET_VECTOR_ELT(out, 4, Rf_ScalarLogical(jumped));
  UNPROTECT(1);
  return out;
}

static SEXP descent(SEXP bound, SEXP relaxed, SEXP settings, SEXP start, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const descent_problem problem = as_problem(&rt, &k, relaxed, settings);
  descent_workspace work = descent_create(&rt, k.x.count);
  SEXP weights = PROTECT(copy_of(start, k.x.count));
  const descent_report report =
      (problem.slope.embedding ? descend : descend_stochastic)(&rt, &problem, &work, REAL(weights));
  SEXP out = new_solution(weights, report, problem.lambda1, false);
  UNPROTECT(1);
  return out;
}

static SEXP newton(SEXP bound, SEXP relaxed, SEXP settings, SEXP start, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const descent_problem problem = as_problem(&rt, &k, relaxed, settings);
  newton_workspace work = newton_create(&rt, k.x.count, 0);
  SEXP weights = PROTECT(copy_of(start, k.x.count));
  const descent_report report = descend_newton(&rt, &problem, &work, REAL(weights));
  SEXP out = new_solution(weights, report, problem.lambda1, false);
  UNPROTECT(1);
  return out;
}

static SEXP ties(SEXP bound, SEXP relaxed, SEXP settings, SEXP start, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const descent_problem problem = as_problem(&rt, &k, relaxed, settings);
  SEXP weights = PROTECT(copy_of(start, k.x.count));
  guess_ties(&rt, &problem, REAL(weights));
  UNPROTECT(1);
  return weights;
}

/* The solution just past the next event, or NULL at the end of the path. */
static SEXP next_event(SEXP bound, SEXP relaxed, SEXP settings, SEXP start, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const descent_problem problem = as_problem(&rt, &k, relaxed, settings);
  SEXP weights = PROTECT(copy_of(start, k.x.count));
  const event next = pass_event(&rt, &problem, REAL(weights));
  SEXP out =
      next.found ? new_solution(weights, next.report, next.lambda1, next.jumped) : R_NilValue;
  UNPROTECT(1);
  return out;
}

static SEXP convex(SEXP bound, SEXP relaxed, SEXP settings, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const descent_problem problem = as_problem(&rt, &k, relaxed, settings);
  return Rf_ScalarLogical(is_convex(&rt, &problem));
}

const R_CallMethodDef solver_calls[] = {CALL_ENTRY(prox, 4),    CALL_ENTRY(weight_gradient, 4),
                                        CALL_ENTRY(descent, 5), CALL_ENTRY(newton, 5),
                                        CALL_ENTRY(ties, 5),    CALL_ENTRY(next_event, 5),
                                        CALL_ENTRY(convex, 4),  CALL_END};
