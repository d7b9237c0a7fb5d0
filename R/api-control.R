#' Expert settings
#'
#' Every `NULL` stands for a value that suits the problem.
#'
#' @param ... Nothing: every setting must be named in full.
#' @param lambda1 A numeric vector: the grid of penalties that make the weights sparse, in the
#'   units of the squared MMD. In [mmd_quantize()], `numeric(0)` switches the path off.
#' @param ratio A number, at least 0: `lambda2 = ratio * lambda1` along the grid.
#' @param features A whole number: the random features or slices that each iteration of the
#'   stochastic solver draws.
#' @param max_iter A whole number: the most iterations for each value of `lambda1`.
#' @param tol A number, at least 0: the residual at which the solver stops, or in [mmd_weights()]
#'   the duality gap.
#' @param threads A whole number: the most threads to use. It never changes a result. The default
#'   is 2, or `options(mmdquant.threads = )`, and at most `OMP_NUM_THREADS`. `OMP_THREAD_LIMIT` and
#'   the number of processors cap any value, and a forked process uses one thread. Except on Linux,
#'   that needs the package to be loaded before the fork.
#' @param progress `TRUE` or `FALSE`: show a progress bar during long calls? By default it shows at
#'   the console, and not in scripts or knitted reports.
#' @param margins A number from 0 to 100 that multiplies the terms by which a search under the
#'   energy kernel keeps each column's distribution and the spread: see [mmd_quantize()]. `NULL` is
#'   1, and 0 minimises the kernel's MMD alone. It applies to subsets, thinning, samples, joint
#'   partitions and designs. On a box, 0 also turns off the terms of [mmd_design()]'s default.
#' @return A list of class `mmd_control`.
#' @examples
#' set.seed(1)
#' mmd_quantize(faithful, 10, control = mmd_control(threads = 1))
#'
#' # The lowest MMD, whatever becomes of the tails.
#' mmd_quantize(quakes, 60, control = mmd_control(margins = 0))
#' @export
mmd_control <- function(..., lambda1 = NULL, ratio = NULL, features = NULL, max_iter = NULL,
                        tol = NULL, threads = getOption("mmdquant.threads", 2L), progress = NULL,
                        margins = NULL) {
  check_no_dots(...)
  if (!is.null(lambda1) && !identical(lambda1, numeric(0))) {
    lambda1 <- check_finite_vector(lambda1, "lambda1", min = 0)
  }
  granted <- if (missing(threads)) Sys.getenv("OMP_NUM_THREADS") else ""
  granted <- if (nzchar(granted)) strtoi(strsplit(granted, ",", fixed = TRUE)[[1]][1], 10L)
  structure(list(
    lambda1 = lambda1,
    ratio = if (!is.null(ratio)) check_number(ratio, "ratio", min = 0),
    features = if (!is.null(features)) check_count(features, "features", max = 1e6),
    max_iter = if (!is.null(max_iter)) check_count(max_iter, "max_iter"),
    tol = if (!is.null(tol)) check_number(tol, "tol", min = 0),
    threads = min(check_count(threads %||% 2L, "threads"), granted[which(granted > 0L)]),
    progress = if (!is.null(progress)) check_flag(progress, "progress"),
    margins = if (!is.null(margins)) check_number(margins, "margins", min = 0, max = 100)
  ), class = "mmd_control")
}

check_control <- function(control) {
  if (!inherits(control, "mmd_control")) {
    abort(c("{.arg control} must come from {.fn mmd_control}.", x = "It is {describe(control)}."))
  }
  do.call(mmd_control, unclass(control), quote = TRUE)
}
