#' Distributions to design for
#'
#' A target says where runs may lie and how much each place counts. Give it to [mmd_design()],
#' [mmd()] or [design_criteria()]. It has at most 200 factors.
#'
#' * `target_uniform()` is uniform on a box, or on the part of it where `constraint` holds.
#' * `target_normal()` is a multivariate normal law.
#' * `target_marginals()` has independent factors, each with its own law: log-scaled, whole
#'   numbers, categories, or any other.
#' * `target_sampler()` is any law that you can draw from.
#'
#' @section Constraints:
#' The domain may have any shape, with holes or in pieces. It is found by testing quasi-random
#' points of the box, so the time grows as its share of the box falls, and a share below 1 in 20,000
#' is an error. An equality has no volume: design for the other factors, and solve for the last.
#'
#' Nothing is known of a sampler's domain but its draws, so a design for it is made of draws. With a
#' `constraint`, draws that fail it are dropped, and runs may also move to any place that passes it.
#' Only columns of fractional numbers move, and only within the range of the draws.
#'
#' @section Exact and estimated MMD:
#' | Target | Kernels with an exact MMD |
#' |---|---|
#' | a box without a constraint | discrepancy, Gaussian, energy |
#' | normal | Gaussian, energy |
#' | marginals | discrepancy |
#'
#' The energy kernel is a mixture of Gaussian kernels, whose closed forms are summed to about ten
#' digits. In every other case [mmd()] draws about 32,000 quasi-random points of the target, or
#' 65,000 from a sampler, and returns an unbiased estimate of the squared MMD, or its root, with a
#' standard error. To compare designs on the same points, call `set.seed()` before each.
#'
#' Discrepancy kernels work on the unit cube. A box is mapped to it linearly, and marginals by their
#' distribution functions, with each level at the middle of its share. A sampler must draw in the
#' unit cube to use them, and a normal target cannot.
#'
#' @param lower,upper Numeric vectors with a value for each factor, or one value for all. The names
#'   of `lower`, or else of `upper`, name the factors; the default is `x1`, `x2` and so on. If both
#'   have names, they are matched by name.
#' @param constraint A function, or `NULL` for none. `constraint(points)` takes a data frame in the
#'   factors' own units, and returns `TRUE` for each row that is allowed and `FALSE` for the others.
#' @param mean A numeric vector. Its names, or else the column names of `sigma`, name the factors.
#' @param sigma A covariance matrix, which may be singular, or a variance if there is one factor.
#' @param ... Functions or vectors, each named after its factor. A function is the factor's
#'   quantile function: it takes a vector of probabilities, and returns a number for each that never
#'   falls as they rise. A vector lists the factor's levels, which count equally; repeat a level to
#'   give it more runs.
#' @param draw A function. `draw(m)` returns `m` independent draws, as a matrix or a data frame with
#'   a row for each, or as a vector. It may have categories, but no missing values.
#' @return A list of class `mmd_target`.
#' @examples
#' ring <- target_uniform(c(x = -1, y = -1), 1, function(p) abs(sqrt(p$x^2 + p$y^2) - 0.8) < 0.2)
#' ring
#'
#' target_normal(c(load = 10, gap = 2), rbind(c(4, 0.5), c(0.5, 0.25)))
#'
#' process <- target_marginals(
#'   rate = function(p) 10^qunif(p, -4, -1), # log-scaled
#'   blades = 3:8,
#'   alloy = c("steel", "titanium")
#' )
#' set.seed(1)
#' mmd_design(6, process, effort = 0)
#'
#' # Three shares that sum to 1
#' blend <- target_sampler(function(m) proportions(matrix(rexp(3 * m), m), 1))
#' mmd_design(4, blend, effort = 0)
#' @name targets
NULL

max_factors <- 200L

new_target <- function(kind, ...) structure(list(kind = kind, ...), class = "mmd_target")

is_target <- function(x) inherits(x, "mmd_target") && length(x) > 0L

#' @rdname targets
#' @export
target_uniform <- function(lower, upper, constraint = NULL) {
  check_given(c(lower = missing(lower), upper = missing(upper)))
  given <- list(names(lower), names(upper))
  ends <- list(check_finite_vector(lower, "lower"), check_finite_vector(upper, "upper"))
  count <- max(lengths(ends))
  if (!all(lengths(ends) %in% c(1L, count))) {
    abort(c(
      "{.arg lower} and {.arg upper} must have the same length, or length 1.",
      x = "They have {length(lower)} and {length(upper)} values."
    ))
  }
  given[lengths(given) != count] <- list(NULL)
  names <- factor_names(given[[1]] %||% given[[2]], count, "lower")
  lower <- rep_len(ends[[1]], count)
  upper <- rep_len(ends[[2]], count)[match_factors(names, given[[2]], "upper", "lower")]
  bad <- which(!(lower < upper & is.finite(upper - lower)))[1]
  if (!is.na(bad)) {
    abort(c(
      "{.arg lower} must be below {.arg upper}, by a finite amount.",
      x = "Factor {.var {names[bad]}} runs from {lower[bad]} to {upper[bad]}.",
      i = if (lower[bad] == upper[bad]) "Leave out a factor that does not vary."
    ))
  }
  constraint <- check_constraint(constraint)
  new_target("uniform", names = names, lower = lower, upper = upper, constraint = constraint)
}

#' @rdname targets
#' @export
target_normal <- function(mean, sigma) {
  check_given(c(mean = missing(mean), sigma = missing(sigma)))
  names <- names(mean) %||% column_names(sigma)
  mean <- check_finite_vector(mean, "mean")
  count <- length(mean)
  if (!is.numeric(sigma) || NROW(sigma) != count || length(sigma) != count^2) {
    abort(c(
      "{.arg sigma} must be a {count} by {count} covariance matrix, to match {.arg mean}.",
      x = "It is {describe(sigma)}.", i = "For independent factors, use {.code diag(sd^2)}."
    ))
  }
  names <- factor_names(names, count, "mean")
  order <- match_factors(names, column_names(sigma), "sigma", "mean")
  sigma <- matrix(check_finite_vector(sigma, "sigma"), count)[order, order, drop = FALSE]
  flat <- which(diag(sigma) <= 0)[1]
  if (!is.na(flat)) {
    abort(c(
      "Every variance in {.arg sigma} must be above 0.",
      x = "That of {.var {names[flat]}} is {sigma[flat, flat]}."
    ))
  }
  spread <- sqrt(diag(sigma))
  correlation <- t(sigma / spread) / spread
  if (max(abs(correlation)) > 2 || max(abs(correlation - t(correlation))) > 1e-8 ||
    min(eigen(correlation, symmetric = TRUE, only.values = TRUE)$values) < -1e-8) {
    abort(c(
      "{.arg sigma} must be symmetric and positive semi-definite.",
      i = "Give the covariance matrix itself, not a Cholesky factor."
    ))
  }
  new_target("normal", names = names, mean = mean, spread = spread, correlation = correlation)
}

#' @rdname targets
#' @export
target_marginals <- function(...) {
  margins <- list(...)
  if (is.null(names(margins))) {
    abort(c(
      "{.fn target_marginals} needs at least one factor, and a name for each.",
      i = "For example: {.code target_marginals(load = qnorm, blades = 3:8)}."
    ))
  }
  names <- factor_names(names(margins), length(margins), "...")
  new_target("marginals", names = names, margins = Map(check_margin, unname(margins), names))
}

#' @rdname targets
#' @export
target_sampler <- function(draw, constraint = NULL) {
  check_given(c(draw = missing(draw)))
  draw <- check_function(draw, "draw")
  new_target("sampler", draw = draw, constraint = check_constraint(constraint))
}

check_constraint <- function(constraint) {
  if (!is.null(constraint)) check_function(constraint, "constraint")
}

check_margin <- function(margin, name) {
  if (is.function(margin)) {
    margin_values(margin, name, stats::ppoints(64))
    return(margin)
  }
  if (!is_plain_column(margin) || length(margin) == 0L || !all(is_present(margin))) {
    abort(c(
      "{.arg {name}} must be a quantile function, or a vector of levels with none missing.",
      x = "It is {describe(margin)}."
    ))
  }
  # Equal levels must be neighbours, and numbers and factors keep their own order.
  unname(margin[order(if (is.character(margin)) match(margin, margin) else margin)])
}

is_plain_column <- function(x) {
  is.null(dim(x)) && typeof(x) %in% c("logical", "integer", "double", "character")
}

is_present <- function(x) !is.na(x) & !is.infinite(x)

check_factor_count <- function(count, arg) {
  if (count > max_factors) {
    abort(c(
      "{.arg {arg}} must have at most {max_factors} factors.",
      x = "It has {plain_number(count)}."
    ), "size")
  }
}

factor_names <- function(names, count, arg) {
  check_factor_count(count, arg)
  bad <- which(is.na(names) | !nzchar(names) | duplicated(names))[1]
  if (!is.na(bad)) {
    abort(c(
      "Each factor in {.arg {arg}} must have a name of its own.",
      x = "Factor {bad} is named {.val {names[bad]}}."
    ))
  }
  names %||% paste0("x", seq_len(count))
}

# Where each of `names` is among the `others`, which may be NULL.
match_factors <- function(names, others, arg, reference) {
  columns <- function(names, arg, named) list(names = names, arg = arg, named = named)
  match_columns(columns(others %||% names, arg, TRUE), columns(names, reference, TRUE))
}

check_target <- function(target) {
  if (!is_target(target)) {
    abort(c(
      "{.arg target} must come from {.fn target_uniform}, {.fn target_normal},
       {.fn target_marginals} or {.fn target_sampler}.",
      x = "It is {describe(target)}.",
      i = if (length(dim(target)) == 2L) "To pick among a table's rows, use {.fn mmd_quantize}."
    ))
  }
  target
}

# Is the target the whole unit cube, once each factor is on its own probability scale?
fills_cube <- function(target) {
  target$kind %in% c("uniform", "marginals") && is.null(target$constraint)
}

#' @export
print.mmd_target <- function(x, ...) {
  brief <- function(values) vapply(values, format, "", digits = 4)
  details <- switch(x$kind,
    uniform = paste(brief(x$lower), "to", brief(x$upper)),
    normal = paste0("mean ", brief(x$mean), ", sd ", brief(x$spread)),
    marginals = unlist(Map(describe_margin, x$margins, x$names))
  )
  title <- switch(x$kind,
    uniform = "uniform on a box", marginals = "independent factors", sampler = "a sampler", x$kind
  )
  cat("<target: ", title, if (!is.null(x$constraint)) ", with a constraint", ">\n", sep = "")
  cat(sprintf("  %s  %s\n", format(x$names), details), sep = "")
  invisible(x)
}

describe_margin <- function(margin, name) {
  if (is.function(margin)) {
    return(paste("quartiles", toString(signif(margin_values(margin, name, 1:3 / 4), 4))))
  }
  paste("levels", toString(unique(margin), width = 60))
}
