#' The best weights for points already chosen
#'
#' Finds the weights on the rows of `x`, at least 0 and with sum 1, that minimise the squared MMD to
#' `target`, plus `lambda2` times the sum of `abs(w[i] - w[j])` over pairs. The problem is convex,
#' so the minimum is global.
#'
#' `lambda2` pulls the weights into a few equal levels, which an experimenter can use as replication
#' counts. Useful values are near the squared MMD of the equally weighted rows over their number.
#'
#' The target enters only through its mean kernel value at each row of `x`, so the time is linear in
#' the target's rows. The weights come from the Newton solver of [mmd_solve()], or past 4,096 rows
#' of `x` from the gradient solver.
#'
#' @inheritParams mmd
#' @param lambda2 A number, at least 0, in the units of the squared MMD.
#' @param target_weights A numeric vector with a value of at least 0 for each row of `target`, or
#'   `NULL` for equal weights.
#' @param control Expert settings, from [mmd_control()].
#' @return A numeric vector with a weight for each row of `x`.
#' @examples
#' chosen <- faithful[1:12, ]
#' w <- mmd_weights(chosen, faithful)
#' c(equal = mmd(chosen, faithful), weighted = mmd(chosen, faithful, weights = w))
#'
#' # A few levels, as replication counts for about 40 runs
#' round(40 * mmd_weights(chosen, faithful, lambda2 = 0.003))
#' @export
mmd_weights <- function(x, target, kernel = kernel_energy(), ..., lambda2 = 0,
                        target_weights = NULL, scale = TRUE, control = mmd_control(), cols = NULL,
                        importance = NULL) {
  check_given(c(x = missing(x), target = missing(target)))
  check_no_dots(...)
  kernel <- check_kernel(kernel)
  lambda2 <- check_number(lambda2, "lambda2", min = 0)
  control <- check_control(control)
  local_context(control, "Finding weights")
  input <- read_input(x, kernel, cols = cols, importance = importance)
  target <- read_target(target, kernel, target_weights, input)
  bound <- bind_pair(input$x, target$x, kernel, target$weights, check_flag(scale, "scale"))
  expect_work(length(bound$x_rows) * (bound$rows + 200 * length(bound$x_rows)) * pair_work(bound))
  embedding <- mean_embedding(bound, bound$target_rows, target$weights, bound$x_rows)
  bound <- bound_rows(bound, bound$x_rows)
  solver <- if (is_small(bound)) "newton" else "gradient"
  relaxed <- new_relaxed(bound, NULL, solver, control, embedding = embedding)
  relaxed <- with_penalties(relaxed, 0, lambda2 / bound$unit)
  found <- solve_relaxed(relaxed, rep(1 / bound$rows, bound$rows))[[1]]
  if (!found$converged) {
    inform(c(
      "The weights are not yet the best: the solver stopped after
       {found$iterations} iteration{?s}.",
      i = "Raise {.arg max_iter} in {.fn mmd_control}."
    ))
  }
  restore_rows(all_weights(found, relaxed), input)
}
