# The link between lambda1 and the support, in the problem with no cap and no lambda2.

# Below this the solver's tolerance would decide the support.
least_lambda1 <- 1e-9

# With n about equal weights the objective is E(n) - lambda1 / n. If the best squared MMD E(n) falls
# like n^(-1 - 1/d), that is least at lambda1 = (1 + 1/d) n E(n). Greedy's subset stands in for the
# best one, and the constant for the range of d.
sparsity_rule <- function(relaxed, size) {
  bound <- relaxed$bound
  n <- min(size, ceiling(bound$rows / 2))
  problem <- new_problem(bound, n, embedded_target(relaxed$embedding, relaxed$target_norm2))
  rows <- run_engine(problem, "greedy", scored = FALSE)$indices
  squared <- relaxed_score(relaxed, list(rows = rows))$squared
  max(1.3 * n * squared, least_lambda1)
}

# The support goes like lambda1^(-d), so a small error in the rule is a large one in the support. A
# secant method on the logarithms removes it. Returns the closest `lambda1`, and a `start` for it.
solve_for_size <- function(relaxed, size) {
  if (relaxed$solver == "stochastic") {
    rows <- spread_rows(relaxed$bound$rows, newton_limit, relaxed$weights)
    sampled <- new_relaxed(bound_rows(relaxed$bound, rows), NULL, "newton", mmd_control())
    return(solve_for_size(sampled, size)["lambda1"])
  }
  uncapped <- utils::modifyList(relaxed, c(solver_defaults$newton, solver = "newton", cap = 1))
  lambda1 <- sparsity_rule(relaxed, size)
  start <- uneven_start(uncapped, max(256, size))
  power <- 4
  best <- last <- NULL
  for (attempt in 1:10) {
    found <- solve_relaxed(with_penalties(uncapped, lambda1, 0), start)[[1]]
    found$excess <- log(length(found$rows) / size)
    if (is.null(best) || abs(found$excess) < abs(best$excess)) {
      best <- found
    }
    if (!is.null(last)) {
      # Two close values say little, and too long a step down makes the next solve dense and slow.
      secant <- (last$excess - found$excess) / log(lambda1 / last$lambda1)
      power <- clamp(secant, max(power / 3, 0.1), 50)
    }
    lambda1 <- max(lambda1 * exp(clamp(found$excess / power, -2, 2)), least_lambda1)
    if (abs(found$excess) < 0.04 || lambda1 == found$lambda1) {
      break
    }
    last <- found
  }
  list(lambda1 = best$lambda1, start = if (relaxed$cap == 1) all_weights(best, relaxed))
}

check_support_size <- function(size, rows) check_count(size, "size", max = min(rows, 2000))
