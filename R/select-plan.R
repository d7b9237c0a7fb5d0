# The plan: how much work goes where. Work is counted in nanoseconds of a nominal processor, never
# measured, so a seed gives the same rows however busy the machine is. The vignette on large data
# explains the model.

make_plan <- function(bound, request, method, effort, control) {
  costs <- plan_costs(bound, effort)
  whole <- method == "greedy" || !is.null(request$embedding) || is.null(bound$values)
  n <- max(1, request$n)
  # Rules cannot be made up for across blocks, so they get larger ones.
  plan <- plan_blocks(costs, bound$rows, n, whole, stretch = if (is.null(request$roles)) 1 else 2)
  plan$stages <- list(greedy = new_stage("greedy", plan$block * costs$greedy))
  if (method != "greedy") {
    plan <- plan_search(plan, costs, bound, method, control)
  }
  embedding <- if (is.null(request$embedding)) plan$block / 2 * plan$kept * costs$exact else 0
  c(plan, list(work = embedding + n * sum(vapply(plan$stages, `[[`, 0, "work"))))
}

# Blocks lose little in the plane, and much from seven dimensions on, so budgets grow in between.
plan_costs <- function(bound, effort) {
  depth <- clamp(((nrow(bound$values) %||% Inf) - 2) / 5, 0, 1)
  by_depth <- function(plane, deep) plane * (deep / plane)^depth
  gain <- 0.05 + 0.95 * effort
  exact <- pair_work(bound)
  rough <- if (is.null(bound$values)) exact else 0.42 * exact
  list(
    gain = gain, depth = depth, exact = exact, rough = rough,
    greedy = 1.4 * exact, # for each member and candidate
    scan = 2.5 * rough, # the same in a round: to list replacements, and again after a move
    least_budget = gain * by_depth(0.045e9, 0.3e9),
    row_budget = gain * by_depth(250, 4000),
    seat_budget = gain * by_depth(1000, 45000),
    exact_budget = gain * by_depth(0.11e9, 0.3e9),
    # In many dimensions fewer cuts are worth more than more candidates.
    seat_rows = by_depth(48, 24) * gain^0.3,
    block_seats = by_depth(16, 128),
    landmarks = round(by_depth(48, 256) * min(gain, 1)^0.4)
  )
}

clamp <- function(value, lowest, highest) pmin(pmax(value, lowest), highest)

# The largest blocks that the budget pays for, after a presample if rows far outnumber seats.
plan_blocks <- function(costs, rows, n, whole, stretch) {
  search <- n * (costs$greedy + (3 + 3 * min(costs$gain, 1)) * costs$scan)
  least <- max(costs$least_budget, 4.7 * min(n, 5000) * costs$seat_budget)
  one_block <- (sqrt(search^2 + 2 * costs$rough * least) - search) / costs$rough
  kept <- ceiling(max(one_block, costs$seat_rows * n))
  kept <- if (whole || kept > 0.75 * rows) rows else kept
  budget <- max(least, kept * costs$row_budget + n * costs$seat_budget)
  affordable <- 1 + stretch * budget / (kept * costs$rough / 2 + search)
  block <- ceiling(max(affordable, 128, costs$block_seats * kept / n))
  block <- if (whole) rows else min(kept, block)
  blocks <- kept / block
  # The errors that the landmarks miss add up over the blocks.
  landmarks <- min(256, round(costs$landmarks * max(1, blocks / 200)^(costs$depth / 3)))
  list(
    direct = whole || (block == rows && rows^2 / 2 * costs$exact <= costs$exact_budget),
    kept = kept, sample = if (kept < rows) kept else 0, block = block,
    landmarks = if (block < rows) min(landmarks, ceiling(block / 4)) else 0,
    # Lanes cannot be interrupted within a block, so large blocks share their threads instead.
    lanes = if (stretch * budget / blocks > 5e7) 1 else clamp(2 * floor(blocks / 16), 2, 16),
    seat_budget = max(0.45 * costs$least_budget, 0.25 * budget) / n
  )
}
