#' Weight rows so that they match a target
#'
#' Finds the weights on the rows of `x`, at least 0 and with sum 1, that minimise the MMD to
#' `target`. They balance a control group against the treated, correct for covariate shift,
#' calibrate a survey, or turn a design into a quadrature rule. With the default kernel they are
#' energy balancing weights. To choose the rows too, use [mmd_quantize()] with
#' `equal_weights = FALSE`.
#'
#' @section Balance against variance:
#' The best balance can rest on few rows, which makes a weighted mean noisy. `ess` keeps the
#' effective sample size, `1 / sum(w^2)`, from falling below a value, and `cap` bounds each weight.
#' `ess` acts as a ridge, which is the `lambda1` term of [mmd_solve()] with its sign turned, of just
#' the strength needed. Rows that are equal get equal weights.
#'
#' `lambda2` is no cure for variance: it spoils the balance, and can make the largest weight grow.
#' It adds `lambda2` times the sum of `abs(w[i] - w[j])` over pairs, which leaves a few distinct
#' levels that an experimenter can use as replication counts. Useful values are near the squared MMD
#' of the equally weighted rows over their number.
#'
#' Weights cannot reach what no row has. A message names the columns in which a part of the target
#' lies beyond the range of `x`, and the levels that `x` lacks.
#'
#' @section Exact moments:
#' The least MMD leaves small gaps in the means. With `moments = 1` the weights have the least MMD
#' among those that match each column's mean and each level's share, to about nine digits. So an
#' outcome that is linear in the columns gets no bias, and the MMD takes care of the rest. With 2
#' they match the variances too, as mean squared deviations with no correction for sample size.
#'
#' The moments are those of the matched columns in their own units, whatever the kernel, `scale` and
#' `importance`. The share of missing values is matched as a level's is, and a mean or a variance is
#' that of the other values. A row that lies a thousand times further out than all of the target
#' gets no weight. A box, a normal law and [target_marginals()] give their own moments, by
#' quadrature for a quantile function. Any other distribution gives those of a large sample.
#'
#' If no weights within `cap` and `ess` can meet the moments, an error of class
#' `mmdquant_error_moments` names the columns. There may be up to 1,000 moments, and their number
#' times the rows of `x` may be up to 2^25.
#'
#' @section Accuracy and cost:
#' The problem is convex, and the solver stops on a duality gap: the squared MMD is then
#' within 0.1% of the least possible, or where that is nearly 0, within about `1e-11` of the
#' kernel's size. Up to 1,000 rows it is exact to about nine digits. If the solver stops short, a
#' message says how far. In [mmd_control()], `tol` sets the gap, in the units of the squared MMD,
#' and `max_iter` the iterations, by default 2,000.
#'
#' On a large table the last digits of the gap take most of the time. So past about 20,000 rows of
#' 10 columns, or 12,000 of 50, the solver may stop on an estimate of how far the squared MMD is
#' above the least: 0.1% at first, and up to 1.5% at about 100,000 rows. It may also do so past
#' 10,000 rows if the gap is slow to close. With `tol` it always stops on the gap itself.
#'
#' All that holds if the kernel is positive semi-definite. Distances, a Gram matrix and a kernel of
#' your own are checked on up to 500 rows, and a message says if they are not.
#'
#' Memory is linear in the rows. Time grows with the rows of `x` times those that get a weight, and
#' times the target's rows; equal rows count once, unless there is a `cap` or an `ess`. A smooth
#' kernel, such as the Gaussian, can take far longer than the default. A distribution enters in
#' closed form where it has one (see [targets]), and else through a large sample. With `lambda2` the
#' weights come from the solvers of [mmd_solve()], which suit a few thousand rows and give no gap.
#'
#' @inheritParams mmd
#' @param lambda2 A number, at least 0, in the units of the squared MMD. It cannot go with `ess`
#'   or `moments`.
#' @param target_weights The name of a column of `target`, or a numeric vector, with a value of at
#'   least 0 for each of its rows; `NULL` for equal weights.
#' @param control Expert settings, from [mmd_control()].
#' @param cap A number, at least 1 over the number of rows of `x`: the largest weight allowed.
#' @param ess A number from 1 to the number of rows of `x`: the least effective sample size. `NULL`
#'   sets none.
#' @param moments A whole number: 1 matches means and shares exactly, 2 the variances too, and 0
#'   neither.
#' @return A numeric vector with a weight for each row of `x`.
#' @seealso [mmd_balance()] to check the result, and `vignette("weights", package = "mmdquant")`.
#' @examples
#' # Weight the automatic cars so that they resemble the manual ones.
#' automatic <- mtcars[mtcars$am == 0, c("wt", "hp", "qsec")]
#' manual <- mtcars[mtcars$am == 1, c("wt", "hp", "qsec")]
#' w <- mmd_weights(automatic, manual, ess = 8)
#' c(equal = mmd(automatic, manual), weighted = mmd(automatic, manual, weights = w))
#'
#' # Exact means
#' w <- mmd_weights(faithful[1:12, ], faithful, moments = 1)
#' rbind(colSums(w * faithful[1:12, ]), colMeans(faithful))
#'
#' # A quadrature rule for the standard normal
#' nodes <- -3:3
#' w <- mmd_weights(nodes, target_normal(0, 1), kernel_gaussian(2))
#' c(sum(w * cos(nodes)), exp(-1 / 2))
#'
#' # A few levels, as replication counts for about 40 runs
#' round(40 * mmd_weights(faithful[1:12, ], faithful, lambda2 = 0.003))
#' @export
mmd_weights <- function(x, target, kernel = kernel_energy(), ..., lambda2 = 0,
                        target_weights = NULL, scale = TRUE, control = mmd_control(), cols = NULL,
                        importance = NULL, cap = 1, ess = NULL, moments = 0) {
  args <- read_arguments("Finding weights")
  lambda2 <- check_number(lambda2, "lambda2", min = 0)
  if (lambda2 > 0 && !is.null(ess)) {
    abort(c("{.arg ess} cannot go with {.arg lambda2}.", i = "Use {.arg cap}, or leave one out."))
  }
  moments <- check_count(moments, "moments", min = 0, max = 2)
  if (lambda2 > 0 && moments > 0L) {
    abort(c("{.arg moments} cannot go with {.arg lambda2}.", i = "Leave one out."))
  }
  input <- read_input(x, args, target)
  comparison <- new_comparison(input, weighting_sample(input))
  cap <- check_cap(cap, length(input$kept))
  ess <- check_ess(ess, length(input$kept))
  exact <- if (moments > 0L) moment_constraints(input, comparison, moments, max(ess, 1 / cap))
  candidates <- embed_candidates(comparison, exact = lambda2 > 0 || !is.null(args$control$tol))
  bound <- candidates$bound
  found <- if (lambda2 > 0) {
    clustered_weights(bound, candidates$target, cap, lambda2, args$control)
  } else if (is.null(exact)) {
    convex_weights(bound, candidates$target, cap, ess, args$control)
  } else {
    moment_weights(candidates, exact, cap, ess, args$control)
  }
  if (!found$converged) {
    inform_shortfall(found, bound)
  }
  if (!has_coordinates(bound)) {
    inform_indefinite(bound, spread_rows(bound$rows, 500L))
  }
  uncovered_columns(comparison, NULL, found$weights, 1e-8, TRUE)
  restore_rows(found$weights, input)
}

check_ess <- function(ess, rows) {
  ess <- check_number(ess %||% 1, "ess", min = 0, open = TRUE)
  if (ess < 1 - 1e-9 || ess > rows * (1 + 1e-9)) {
    abort(c(
      "{.arg ess} must be from 1 to {plain_number(rows)}, the number of rows of {.arg x}.",
      x = "It is {describe(ess)}.", i = "It counts rows, and is not a share of them."
    ))
  }
  ess
}
