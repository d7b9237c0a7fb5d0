#' Follow the relaxed problem as lambda1 grows
#'
#' Solves the problem of [mmd_solve()] for one `lambda1` after another, each from the solution
#' before it. Without `n` the support shrinks to a single row. With `n` the weights are capped at
#' `1 / n`, and the path ends at `n` equal ones.
#'
#' By default the path goes from event to event. An event is where a weight reaches or leaves 0 or
#' the cap, where clusters of equal weights merge or split, or where the branch turns unstable and
#' the weights jump to another local minimum. Each step lies just past its event, by about `1e-5` of
#' `lambda1`, and meets the optimality conditions over all rows.
#'
#' The path runs on a grid instead if `control$lambda1` gives one. It takes a grid of its own, of up
#' to 30 values, if the solver is not `"newton"`, or if the events would take more than some
#' seconds: with the default `size`, from about 15,000 rows. `lambda2` is `control$ratio` times
#' `lambda1`, and 0 by default. A ratio below `1 / (size * nrow(x))` ties some weights; a much
#' larger one makes them all equal.
#'
#' @inheritParams mmd_solve
#' @param x For `mmd_path()`, a table as in [mmd_quantize()]. For the methods, its result.
#' @param n A whole number that caps the weights at `1 / n`, or `NULL` for no cap.
#' @param ... Nothing for `mmd_path()`, whose options must be named in full. `plot()` passes
#'   graphical parameters on.
#' @param size A whole number up to 2,000: the path starts at the `lambda1` that gives about this
#'   many rows without a cap (see [mmd_solve()]). The default is `2 * n`, or 300 without `n`, and at
#'   most nine tenths of the rows.
#' @param solver A string: see [mmd_solve()].
#' @return `mmd_path()` returns a list of class `mmd_path`. These fields have a value for each step:
#' * `lambda1`, `lambda2`: the penalties.
#' * `size`: the number of positive weights.
#' * `mmd`: the MMD between the weighted rows and the table, not squared.
#' * `event`: what led to the step: `"start"`, `"drop"`, `"enter"`, `"cap"`, `"uncap"`, `"merge"`,
#'   `"split"`, `"jump"`, `"swap"` for changes that cancel out, or `"grid"`.
#' * `converged`: whether the solver met its tolerance.
#'
#' `coef()` returns the weights, as a matrix with a row for each row of `x` and a column for each
#' step. `print()` and `plot()` return their argument invisibly.
#' @seealso `vignette("method", package = "mmdquant")`.
#' @examples
#' set.seed(1)
#' path <- mmd_path(faithful, size = 60)
#' path
#' plot(path)
#' plot(path, step = which(path$size <= 15)[1])
#'
#' # Ten equal weights
#' capped <- mmd_path(faithful, 10)
#' which(coef(capped, step = length(capped$size)) > 0)
#' @export
mmd_path <- function(x, n = NULL, kernel = kernel_energy(), ..., size = NULL,
                     solver = c("newton", "gradient", "stochastic"), weights = NULL, scale = TRUE,
                     control = mmd_control()) {
  check_given(c(x = missing(x)))
  check_no_dots(...)
  solver <- check_choice(solver, "solver", c("newton", "gradient", "stochastic"))
  control <- check_control(control)
  local_context(control, "Following the path")
  if (!is.null(control$lambda1) && (length(control$lambda1) == 0L || !is.null(size))) {
    abort("A grid in {.code control$lambda1} must not be empty, and cannot go with {.arg size}.")
  }
  input <- read_input(x, check_kernel(kernel), weights)
  weights <- input$weights
  bound <- bind_kernel(input$x, kernel, weights, check_flag(scale, "scale"))
  n <- if (!is.null(n)) check_size(n, bound$rows)
  size <- size %||% min(if (is.null(n)) 300 else 2 * n, ceiling(0.9 * bound$rows), 2000)
  size <- check_support_size(size, bound$rows)
  settings <- solver_settings(bound, solver, control, cap = 1 / (n %||% 1))
  settings$ratio <- control$ratio %||% 0

  expect_work(self_product_work(bound) + min(event_work(bound, size), 2e10))
  relaxed <- new_relaxed(bound, weights, solver, control)
  steps <- if (is.null(control$lambda1)) {
    follow_path(relaxed, settings, size)
  } else {
    follow_grid(relaxed, settings, in_bound_units(control$lambda1, bound))
  }
  new_path(steps, input, relaxed, n, settings$ratio, control$lambda1)
}

at_lambda1 <- function(settings, lambda1) {
  replace(settings, c("lambda1", "lambda2"), list(lambda1, min(settings$ratio * lambda1, 1e100)))
}

follow_path <- function(relaxed, settings, size) {
  bound <- relaxed$bound
  sized <- solve_for_size(relaxed, size)
  start <- if (settings$cap == 1) sized$weights
  if (settings$solver == "newton" && event_work(bound, size) < 1e10) {
    return(follow_events(relaxed, at_lambda1(settings, sized$lambda1), start))
  }
  single_draw <- single_draw_squared(bound, relaxed$weights, relaxed$energy)
  last <- 2 * max(single_draw, sized$lambda1)
  grid <- exp(seq(log(sized$lambda1), log(last), length.out = 30))
  follow_grid(relaxed, settings, grid, start, until_vertex = TRUE)
}

# Nominal nanoseconds: a few events for each row of the support, and a few factorisations for each.
event_work <- function(bound, size) {
  10 * size * (size * bound$rows * pair_work(bound) + size^3 / 120)
}

follow_events <- function(relaxed, settings, start) {
  start <- start %||% default_start(relaxed, settings, FALSE)
  found <- solve_relaxed(relaxed, settings, start)
  steps <- list(new_step(relaxed, settings, found, "start"))
  repeat {
    before <- count_face(found$weights, settings)
    found <- .Call(C_next_event, relaxed$bound, relaxed, settings, found$weights, context())
    if (is.null(found)) {
      return(steps)
    }
    settings <- at_lambda1(settings, found$lambda1)
    event <- if (found$jumped) "jump" else name_event(count_face(found$weights, settings) - before)
    steps[[length(steps) + 1L]] <- new_step(relaxed, settings, found, event)
  }
}

name_event <- function(change) {
  names <- rbind(c("drop", "enter"), c("uncap", "cap"), c("merge", "split"))
  kind <- which(change != 0)[1]
  if (is.na(kind)) "swap" else names[kind, 1L + (change[kind] > 0)]
}

# Which values of the grid leave the problem convex. The user is told of any.
convex_steps <- function(relaxed, settings, grid) {
  bent <- Find(function(l) !is_convex(relaxed, at_lambda1(settings, l)), sort(grid))
  convex <- grid < (bent %||% Inf)
  if (any(convex)) {
    inform_convex(max(grid[convex]) * relaxed$bound$unit)
  }
  convex
}

follow_grid <- function(relaxed, settings, grid, start = NULL, until_vertex = FALSE) {
  convex <- convex_steps(relaxed, settings, grid)
  steps <- list()
  for (i in seq_along(grid)) {
    settings <- at_lambda1(settings, grid[i])
    if (is.null(start) || convex[i] || min(start) == max(start)) {
      start <- default_start(relaxed, settings, convex[i])
    }
    found <- solve_relaxed(relaxed, settings, start)
    steps[[i]] <- new_step(relaxed, settings, found, "grid")
    start <- if (!convex[i]) found$weights
    if (until_vertex && steps[[i]]$size * settings$cap < 1 + 1e-9) {
      break
    }
  }
  steps
}

new_step <- function(relaxed, settings, found, event) {
  rows <- which(found$weights > 0)
  list(
    lambda1 = found$lambda1, size = length(rows), event = event,
    mmd = root_score(relaxed_score(relaxed, found$weights), relaxed$bound)$mmd,
    converged = has_converged(found, settings), rows = rows, weights = found$weights[rows]
  )
}

# The weights are kept sparse. The view has the rows that the path used longest.
new_path <- function(steps, input, relaxed, n, ratio, grid) {
  bound <- relaxed$bound
  each <- function(name) lapply(steps, `[[`, name)
  lambda1 <- grid %||% (unlist(each("lambda1")) * bound$unit)
  uses <- tabulate(unlist(each("rows")), bound$rows)
  shown <- sort(utils::head(order(-uses), min(sum(uses > 0), 5000L)))
  structure(list(
    lambda1 = lambda1, lambda2 = ratio * lambda1, size = unlist(each("size")),
    mmd = unlist(each("mmd")), event = unlist(each("event")), converged = unlist(each("converged")),
    support = lapply(each("rows"), function(rows) input$kept[rows]), weights = each("weights"),
    n = n, rows = input$rows, kernel = bound$kernel, shown = input$kept[shown],
    view = new_view(input$x, bound, shown, relaxed$weights)
  ), class = "mmd_path")
}
