# The one engine: problem -> plan -> blocks -> block solver -> score.

# Returns `indices`, `mmd`, `mmd_se`, `equivalent_n` and `stages`. With `scored = FALSE` it returns
# the indices alone, and saves the time of scoring them.
run_engine <- function(problem, method = "prox", effort = 1, control = mmd_control(),
                       seed = new_seed(), scored = TRUE) {
  started <- seconds_now()
  inverted <- method != "greedy" && is_invertible(problem)
  searched <- if (inverted) invert_problem(problem) else problem
  searched$margins <- searched$target$margins %||%
    if (method != "greedy") problem_margins(searched, control$margins)
  plan <- make_plan(searched, method, effort, control)
  expect_work(plan$work)
  # Greedy draws no random number, and leaves R's generator alone.
  ordered <- method == "greedy" && is.null(plan$groups)
  found <- search_problem(searched, plan, if (ordered) 0L else seed)
  stage_rows <- function(stage) list(rows = c(found$fixed, found$rows[, stage]))
  measures <- lapply(seq_len(ncol(found$rows)), stage_rows)
  indices <- measures[[length(measures)]]$rows
  if (!ordered || !is.null(found$last)) {
    indices <- which((tabulate(indices, problem$bound$rows) == 0L) == inverted)
  }
  if (!scored) {
    return(list(indices = indices))
  }
  # The first stage also has the time of all that came before.
  seconds <- replace(found$seconds, 1L, seconds_now() - started - sum(found$seconds[-1]))
  score <- list(squared = 0, se = 0)
  score <- if (searched$n > 0) score_measures(searched, measures, plan$direct, 1L, seed) else score
  score <- lapply(score, `*`, (searched$n / problem$n)^2)
  target <- problem$target
  single_draw <- target$single_draw %||%
    single_draw_squared(problem$bound, target$weights, if (plan$direct) target$norm2)
  stages <- if (is.null(plan$groups)) c("greedy", names(plan$stages)) else "anneal"
  stages <- c(stages[seq_len(length(seconds) - length(found$last))], found$last)
  c(list(indices = indices), report_stages(score, stages, seconds, single_draw, problem$bound))
}

# Returns the `fixed` rows, the other `rows` with a column for each stage, and their `seconds`.
search_problem <- function(problem, plan, seed) {
  bound <- in_range(problem$bound)
  target <- list(weights = problem$target$weights)
  # The terms hold only in the unit that they were made for.
  bound <- with_margins(bound, if (bound$mmd_scale == problem$bound$mmd_scale) problem$margins)
  if (plan$direct && problem$n > 0) {
    embedding <- embed_target(problem$target, problem$bound)$embedding
    target$embedding <- embedding * (problem$bound$mmd_scale / bound$mmd_scale) +
      if (problem$target$on_rows) margin_embedding(bound, target$weights) else 0
  }
  problem[c("bound", "target")] <- list(bound, target)
  found <- (if (is.null(plan$groups)) search_rows else search_groups)(problem, plan, seed)
  if (is.null(problem$constraints$limits)) found else meet_limits(problem, plan, found, seed)
}

search_rows <- function(problem, plan, seed) {
  fixed <- list(fixed = problem$constraints$fixed)
  if (sum(problem$constraints$n_pick) == 0) {
    return(c(nothing_picked, fixed))
  }
  blocks <- cut_blocks(problem, plan, seed, plan$demand)
  if (!is.null(problem$constraints$limits) && length(plan$stages) > 0L) {
    plan$multipliers <- multiplier_plan(problem, blocks$share)
  }
  c(solve_blocks(problem, blocks, plan, seed), fixed)
}

nothing_picked <- list(rows = matrix(0L, 0L, 1L), seconds = 0)

# A presample of plan$sample rows, in blocks of at most plan$block candidates: see src/r_engine.c.
# `weights` is then the sample's own target. Under limits, blocks get their picks by the `share` of
# each row in a fractional subset that keeps them.
cut_blocks <- function(problem, plan, seed, demand = NULL) {
  size <- plan$sample
  kept <- if (size > 0) .Call(C_presample_rows, problem, size, demand, seed, context())
  reweigh <- function(weights) {
    weights <- (weights[kept$rows] %||% 1 + 1e-200) / kept$chance
    replace(numeric(problem$bound$rows), kept$rows, weights / sum(weights))
  }
  weights <- if (!is.null(kept)) reweigh(problem$target$weights)
  share <- problem$constraints$limits$share
  if (!is.null(share)) {
    problem$target$weights <- share <- if (is.null(kept)) share else reweigh(share)
  } else if (!is.null(kept) && !is.null(problem$target$weights %||% problem$constraints$stratum)) {
    problem$target$weights <- weights
  }
  blocks <- .Call(C_cut_rows, problem, kept$rows, plan$limit %||% plan$block, seed, context())
  c(blocks, list(weights = weights, share = share))
}

solve_blocks <- function(problem, blocks, plan, seed) {
  force(blocks)
  started <- seconds_now()
  found <- .Call(C_solve_rows, problem, blocks, plan, seed, context()) %||% abort(c(
    "The search found no row to pick, as the kernel's values are too large to compare.",
    i = "Rescale the kernel, the weights or the data."
  ), "range")
  # Threads overlap, so the stages share the elapsed time.
  found$seconds <- (seconds_now() - started) * found$seconds / max(sum(found$seconds), 1e-9)
  found
}

report_stages <- function(score, stages, seconds, single_draw, bound) {
  last <- length(seconds)
  root <- root_score(score, bound)
  list(
    mmd = root$mmd[last], mmd_se = root$se[last],
    equivalent_n = if (score$squared[last] > 0) single_draw / score$squared[last] else Inf,
    stages = new_data_frame(list(stage = stages[seq_len(last)], mmd = root$mmd, seconds = seconds))
  )
}
