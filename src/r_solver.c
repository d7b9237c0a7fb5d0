/* Entry points for the proximal operators and the solvers of the relaxed problem. */
#include "r_convert.h"
#include "kernel/rough_product.h"
#include "weights/admm_start.h"
#include "weights/convex.h"
#include "weights/path.h"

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
    const simplex set = {.size = size, .cap = Rf_asReal(cap), .total = 1};
    prox_combined(REAL(out), &set, Rf_asReal(lambda), &work);
  }
  UNPROTECT(1);
  return out;
}

/* See R/weights-relaxed.R for the fields. */
static descent_problem as_problem(runtime *rt, SEXP relaxed) {
  kernel *const k = ALLOCATE(rt, kernel, 1);
  *k = as_kernel(rt, field(relaxed, "bound"));
  weight_gradient g = {.size = k->x.count,
                       .embedding = as_doubles(field(relaxed, "embedding"), k->x.count),
                       .gram = as_doubles(field(relaxed, "gram"), k->x.count * k->x.count),
                       .k = k};
  if (!g.embedding) {
    const features basis = features_create(rt, k, g.size, false);
    g.noisy = ALLOCATE(rt, stochastic_state, 1);
    *g.noisy = stochastic_create(rt, &basis, count_field(relaxed, "features"), g.size);
    g.noisy->stream = as_stream(field(relaxed, "seed"));
    g.noisy->anchor = as_doubles(field(relaxed, "anchor"), g.size);
  } else if (!g.gram) {
    g.points = as_panel(rt, k, R_NilValue);
  }
  return (descent_problem){.gradient = g,
                           .set = {.size = g.size, .cap = number_field(relaxed, "cap"), .total = 1},
                           .lambda1 = number_field(relaxed, "lambda1"),
                           .lambda2 = number_field(relaxed, "lambda2"),
                           .max_iterations = count_field(relaxed, "max_iter"),
                           .tolerance = number_field(relaxed, "tol")};
}

static SEXP gradient_at(SEXP relaxed, SEXP weights, SEXP context) {
  runtime rt = as_runtime(context);
  const descent_problem p = as_problem(&rt, relaxed);
  SEXP out = PROTECT(new_zeros(p.set.size));
  compute_gradient(&rt, &p.gradient, as_doubles(weights, p.set.size), REAL(out));
  UNPROTECT(1);
  return out;
}

static SEXP convex(SEXP relaxed, SEXP context) {
  runtime rt = as_runtime(context);
  descent_problem p = as_problem(&rt, relaxed);
  face f;
  return Rf_ScalarLogical(face_factor_all(&f, &rt, &p));
}

/* Adds a solution to a pairlist, whose last cell `data` points to. Its weights are kept sparse. */
static void append_step(void *data, const char *event, const descent_problem *p,
                        const double *weights, descent_report report) {
  const char *names[] = {"rows",     "weights",   "event",   "iterations",
                         "residual", "converged", "lambda1", ""};
  SEXP *const last = data;
  *last = SETCDR(*last, Rf_list1(Rf_mkNamed(VECSXP, names)));
  SEXP step = CAR(*last);
  R_xlen_t count = 0;
  for (size_t i = 0; i < p->set.size; i++) {
    count += weights[i] > 0;
  }
  int *rows = INTEGER(SET_VECTOR_ELT(step, 0, Rf_allocVector(INTSXP, count)));
  double *positive = REAL(SET_VECTOR_ELT(step, 1, Rf_allocVector(REALSXP, count)));
  for (size_t i = 0; i < p->set.size; i++) {
    if (weights[i] > 0) {
      *rows++ = (int)i + 1;
      *positive++ = weights[i];
    }
  }
  SET_VECTOR_ELT(step, 2, Rf_mkString(event));
  SET_VECTOR_ELT(step, 3, Rf_ScalarInteger((int)report.iterations));
  SET_VECTOR_ELT(step, 4, Rf_ScalarReal(report.residual));
  SET_VECTOR_ELT(step, 5, Rf_ScalarLogical(report.residual <= attainable_tolerance(p)));
  SET_VECTOR_ELT(step, 6, Rf_ScalarReal(p->lambda1));
}

/* A pairlist of the solution from `start`, and with `events` of those along the path from it. */
static SEXP solve(SEXP relaxed, SEXP start, SEXP context) {
  runtime rt = as_runtime(context);
  const descent_problem p = as_problem(&rt, relaxed);
  double *const weights = REAL(PROTECT(copy_of(start, p.set.size)));
  SEXP head = PROTECT(Rf_list1(R_NilValue));
  SEXP last = head;
  if (strcmp(CHAR(Rf_asChar(field(relaxed, "solver"))), "newton") != 0) {
    descent_workspace work = descent_create(&rt, p.set.size);
    append_step(&last, "grid", &p, weights, descend(&rt, &p, &work, weights));
  } else {
    const bool events = Rf_asLogical(field(relaxed, "events")) == TRUE;
    if (Rf_asLogical(field(relaxed, "admm")) == TRUE) {
      guess_ties(&rt, &p, weights);
    }
    newton_workspace work = newton_create(&rt, p.set.size, 0);
    work.current.max_movers = count_field(relaxed, "newton_limit");
    const descent_report report = descend_newton(&rt, &p, &work, weights);
    append_step(&last, events ? "start" : "grid", &p, weights, report);
    if (events) {
      follow_events(&rt, &p, &work, weights, append_step, &last);
    }
  }
  UNPROTECT(2);
  return CDR(head);
}

static target_probes as_probes(runtime *rt, SEXP probes) {
  if (Rf_isNull(probes)) {
    return (target_probes){.count = 0};
  }
  const kernel k = as_kernel(rt, field(probes, "bound"));
  return (target_probes){k.x.index, as_doubles(field(probes, "embedding"), k.x.count), k.x.count};
}

/* See R/weights-convex.R for the fields. */
static SEXP convex_weights(SEXP problem, SEXP start, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, field(problem, "bound"));
  const size_t size = k.x.count;
  const size_t count = (size_t)Rf_xlength(field(problem, "moments")) / size;
  const convex_problem p = {
      .k = &k,
      .embedding = as_doubles(field(problem, "embedding"), size),
      .target_norm2 = Rf_asReal(field(problem, "target_norm2")),
      .set = {size, number_field(problem, "cap"), 1, number_field(problem, "max_norm2")},
      .relative = number_field(problem, "relative"),
      .absolute = number_field(problem, "absolute"),
      .probes = as_probes(&rt, field(problem, "probes")),
      .estimate_after = count_field(problem, "estimate_after"),
      .max_iterations = count_field(problem, "max_iter"),
      .keep_start = Rf_asLogical(field(problem, "keep_start")) == TRUE,
      .moment_count = count,
      .moments = as_doubles(field(problem, "moments"), count * size),
      .moment_tolerance = number_field(problem, "moment_tolerance"),
      .kernel_size = number_field(problem, "kernel_size")};
  const char *names[] = {"weights",   "iterations", "squared",   "gap",
                         "converged", "infeasible", "estimated", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  const convex_report report =
      minimise_convex(&rt, &p, REAL(SET_VECTOR_ELT(out, 0, copy_of(start, size))));
  SET_VECTOR_ELT(out, 1, Rf_ScalarInteger((int)report.iterations));
  SET_VECTOR_ELT(out, 2, Rf_ScalarReal(report.squared_mmd));
  SET_VECTOR_ELT(out, 3, Rf_ScalarReal(report.gap));
  SET_VECTOR_ELT(out, 4, Rf_ScalarLogical(report.converged));
  SET_VECTOR_ELT(out, 5, Rf_ScalarLogical(report.infeasible));
  SET_VECTOR_ELT(out, 6, Rf_ScalarLogical(report.estimated));
  UNPROTECT(1);
  return out;
}

static SEXP rough_product(SEXP bound, SEXP rows, SEXP weights, SEXP at, SEXP context) {
  runtime rt = as_runtime(context);
  const kernel k = as_kernel(&rt, bound);
  const measure m = as_measure(&rt, &k, rows, weights);
  const size_t count = (size_t)XLENGTH(at);
  SEXP out = PROTECT(new_zeros(count));
  add_rough_product_at(&rt, &k, &m, as_rows(&rt, at, k.x.count), count, REAL(out));
  UNPROTECT(1);
  return out;
}

const R_CallMethodDef solver_calls[] = {CALL_ENTRY(prox, 4),
                                        CALL_ENTRY(gradient_at, 3),
                                        CALL_ENTRY(convex, 2),
                                        CALL_ENTRY(solve, 3),
                                        CALL_ENTRY(convex_weights, 3),
                                        CALL_ENTRY(rough_product, 5),
                                        CALL_END};
