# The convex problem: weights on all rows of a bound kernel that best match a target, which is an
# embedded_target() whose `norm2` may be NA. See src/weights/convex.h.

# Up to this many rows the minimum is found almost exactly, as that takes no time.
exact_weight_rows <- 1000L

# To close the duality gap takes about three times as many sweeps as to stop on an estimate. Up to
# this many rows it is always closed. Up to this work for the Gram matrix, it gets these iterations.
gap_rows <- 10000L
gap_work <- 4.2e8
gap_iterations <- 150L

closes_gap <- function(bound, rows = bound$rows) {
  rows <= gap_rows || !has_coordinates(bound) || rows^2 * pair_work(bound) <= gap_work
}

# Returns the `weights`, their `squared` MMD, the duality `gap`, whether that is only `estimated`,
# `iterations` and `converged`. `moments` has a column for each row, and its weighted mean must be
# 0, unless that is `infeasible`.
convex_weights <- function(bound, target, cap = 1, ess = 1, control = mmd_control(),
                           moments = NULL) {
  rows <- bound$rows
  if (max(ess, 1 / cap) > rows * (1 - 1e-9)) {
    return(list(weights = rep(1 / rows, rows), converged = TRUE))
  }
  first <- if (cap >= 1 && ess <= 1) first_copies(bound, seq_len(rows), moments)
  if (is.null(first)) {
    return(solve_convex(bound, target, cap, ess, control, moments))
  }
  distinct <- unique(first)
  found <- solve_convex(
    bound_rows(bound, distinct), target_at(target, distinct), cap, ess, control,
    moments[, distinct, drop = FALSE]
  )
  place <- match(first, distinct)
  replace(found, "weights", list((found$weights / tabulate(place))[place]))
}

# A rough embedding that proves too coarse for the squared MMD is made anew.
solve_convex <- function(bound, target, cap, ess, control, moments, start = NULL) {
  rows <- bound$rows
  # The size of a kernel value, to which rounding error is in proportion.
  size <- stats::median(abs(target$embedding) + abs(kernel_diagonal(bound))) + 1e-9
  error <- target$probes$error
  problem <- c(stopping_rule(bound, size, error, control), list(
    bound = bound, embedding = target$embedding, target_norm2 = target$norm2,
    probes = target$probes, cap = cap, max_norm2 = if (ess > 1) (1 - 1e-10) / ess else 2,
    keep_start = !is.null(start), moments = moments, moment_tolerance = 1e-9, kernel_size = size
  ))
  if (is.null(start)) {
    spread <- unique(spread_rows(rows, ceiling(max(2048, 2 * ess, 2 / cap))))
    start <- tabulate(spread, rows) / length(spread)
  }
  found <- .Call(C_convex_weights, problem, start, context())
  if (!is.null(error) && found$converged && found$squared < 8 * error * size) {
    return(solve_convex(bound, target$exactly(), cap, ess, control, moments, found$weights))
  }
  found
}

# `error` is that of a rough embedding, or NULL.
stopping_rule <- function(bound, size, error, control) {
  max_iter <- control$max_iter %||% 2000L
  rule <- if (!is.null(control$tol)) {
    list(relative = 0, absolute = clamp(control$tol / bound$mmd_scale, 1e-14 * size, 1e100))
  } else if (bound$rows <= exact_weight_rows) {
    list(relative = 1e-9, absolute = 1e-13 * size)
  } else {
    list(relative = 1e-3, absolute = max(1e-11, error / 100) * size)
  }
  never <- bound$rows <= gap_rows || !is.null(control$tol)
  after <- if (never) max_iter + 1 else if (closes_gap(bound)) gap_iterations else 0
  c(rule, list(max_iter = max_iter, estimate_after = after))
}

# With lambda2, by the solvers of the relaxed problem.
clustered_weights <- function(bound, target, cap, lambda2, control) {
  solver <- if (is_small(bound)) "newton" else "gradient"
  relaxed <- new_relaxed(bound, NULL, solver, control, cap, target$embedding)
  relaxed <- with_penalties(relaxed, 0, lambda2 / bound$mmd_scale)
  found <- solve_relaxed(relaxed, rep(1 / bound$rows, bound$rows))[[1]]
  replace(found, "weights", list(all_weights(found, relaxed)))
}

inform_shortfall <- function(found, bound) {
  distance <- if (!is.null(found$gap)) {
    share <- if (isTRUE(found$squared > 0)) signif(100 * found$gap / found$squared, 2)
    paste0(
      "Their squared MMD is at most ", if (found$estimated) "about ",
      signif(found$gap * bound$mmd_scale, 2),
      sprintf(" (%s%% of it)", share), " above the least."
    )
  }
  inform(c(
    "The weights are not yet the best: the solver stopped after {found$iterations} iteration{?s}.",
    i = distance, i = "Raise {.arg max_iter} in {.fn mmd_control}."
  ))
}
