/* R objects as the core's types. The R functions have checked the user's input, so a failure here
 * is a broken invariant. */
#ifndef MMDQUANT_R_CONVERT_H
#define MMDQUANT_R_CONVERT_H

#include "kernel/products.h"
#include "r_calls.h"
#include "base/rng.h"

/* The element of a named list, or NULL. */
SEXP field(SEXP list, const char *name);
double number_field(SEXP list, const char *name);
size_t count_field(SEXP list, const char *name);
/* NULL for NULL. */
const double *as_doubles(SEXP vector, size_t length);

/* `context` has the thread count and a progress function or NULL. */
/* An entry point calls this once, as it frees the memory of the one before. */
runtime as_runtime(SEXP context);
/* The only way for an entry point to run R code. */
SEXP evaluate(SEXP call);
/* It keeps a kernel that calls R on one thread. */
kernel as_kernel(runtime *rt, SEXP bound);
/* From a dgCMatrix. */
sparse_matrix as_sparse(SEXP x);
/* KERNEL_FAMILIES if there is none of that name. */
kernel_family as_family(SEXP name);
/* Row numbers from 0, or NULL for NULL. */
const int *as_rows(const runtime *rt, SEXP rows, size_t limit);
rng as_stream(SEXP seed);

/* NULL `rows` stands for all rows, and NULL `weights` for equal weights that sum to 1. */
measure as_measure(const runtime *rt, const kernel *k, SEXP rows, SEXP weights);
panel as_panel(const runtime *rt, const kernel *k, SEXP rows);

SEXP new_row_numbers(const int *rows, size_t count);
SEXP new_zeros(size_t length);

#endif
