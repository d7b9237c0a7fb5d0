# The plan: how much work goes where. Work is counted, never measured, so a seed gives the same rows
# however busy the machine is. The vignette on large data explains the model.

make_plan <- function(problem, method, effort, control) {
  bound <- problem$bound
  costs <- plan_costs(bound, effort, problem$part$share %||% 1, margin_work(problem$margins))
  grouped <- !is.null(problem$constraints$groups)
  whole <- (method == "greedy" && !grouped) || !problem$target$on_rows || !has_coordinates(bound)
  n <- max(1, problem$n)
  stretch <- if (is.null(problem$constraints$stratum)) 1 else tuning$stretch
  plan <- plan_blocks(costs, bound$rows, n, whole, stretch)
  if (grouped) {
    return(plan_groups(whole || embeds_groups(problem, plan), bound$rows, costs$f64, effort))
  }
  if (!plan$direct) {
    plan <- plan_coverage(plan, problem, costs)
  }
  limited <- !is.null(problem$constraints$limits)
  plan$stages <- if (method != "greedy") plan_stages(plan, costs, bound, method, control, limited)
  pick_work <- plan$block * costs$greedy + sum(vapply(plan$stages, `[[`, 0, "work"))
  embedded <- !is.null(problem$target$embedding)
  plan$work <- n * pick_work + if (embedded) 0 else plan$block / 2 * plan$kept * costs$f64
  c(plan, list(effort = effort))
}

effort_gain <- function(effort) 0.05 + 0.95 * effort

# A part of a problem has its `share` of the work that any table gets. The search's kernel
# values are `dearer` than the embedding's by this factor.
plan_costs <- function(bound, effort, share = 1, dearer = 1) {
  depth <- clamp(((nrow(bound$values) %||% Inf) - 2) / 5, 0, 1)
  ends <- tuning$by_depth
  costs <- ends[, 1] * (ends[, 2] / ends[, 1])^depth
  gain <- effort_gain(effort)
  budgets <- c("least_work", "exact_work", "row_work", "pick_work")
  costs[budgets] <- costs[budgets] * gain * c(share, share, 1, 1)
  costs <- as.vector(costs, "list")
  if (is_wide_sparse(bound)) {
    costs$candidates <- tuning$sparse$candidates
    costs$block_picks <- max(costs$block_picks, tuning$sparse$block_picks * sqrt(gain))
  }
  if (is_dense(bound) && nrow(bound$values) > tuning$wide$dims) {
    costs$least_work <- costs$least_work * tuning$wide$least_work
    costs$landmarks <- tuning$wide$landmarks
  }
  costs$candidates <- costs$candidates * gain^0.3
  costs$landmarks <- round(costs$landmarks * min(gain, 1)^0.4)
  f64 <- pair_work(bound)
  f32 <- if (is_dense(bound)) tuning$single_precision * f64 else f64
  c(costs, list(
    gain = gain, share = share, depth = depth, dearer = dearer, f64 = f64, f32 = f32,
    greedy = tuning$greedy_step * dearer * f64, scan = tuning$scan * dearer * f32
  ))
}

# The largest blocks that the budget pays for, after a presample if rows far outnumber picks. A
# `direct` plan embeds the target exactly, and has one block.
plan_blocks <- function(costs, rows, n, whole, stretch) {
  search <- n * (costs$greedy + (3 + 3 * min(costs$gain, 1)) * costs$scan)
  least <- max(costs$least_work, 4.7 * min(n, 5000 * costs$share) * costs$pick_work)
  # A block of b rows takes b^2 f32 / 2 + b search.
  one_block <- (sqrt(search^2 + 2 * costs$f32 * least) - search) / costs$f32
  kept <- ceiling(max(one_block, costs$candidates * n))
  kept <- if (whole || kept > 0.75 * rows) rows else kept
  budget <- max(least, kept * costs$row_work + n * costs$pick_work)
  affordable <- 1 + stretch * budget / (kept * costs$f32 / 2 + search)
  block <- ceiling(max(affordable, 128, costs$block_picks * kept / n))
  # A first cut costs more in error than it saves in time, unless it saves much.
  block <- if (whole || block > 0.65 * kept) kept else block
  landmarks <- min(costs$landmarks, ceiling(block / 4))
  list(
    direct = whole || (block == rows && rows^2 / 2 * costs$f64 <= costs$exact_work),
    kept = kept, sample = if (kept < rows) kept else 0, block = block,
    landmarks = if (block < rows || costs$share < 1) landmarks else 0,
    chains = clamp(2 * floor(kept / block / 16), 2, tuning$most_chains),
    pick_candidates = kept / n,
    pick_budget = max(tuning$search_share * c(costs$least_work, budget)) / n
  )
}

# The blocks depend on the groups that the search starts from: see select-groups.R.
plan_groups <- function(direct, rows, pair, effort) {
  groups <- tuning$groups
  works <- c("base_work", "row_work", "pair_work")
  groups[works] <- lapply(groups[works], `*`, effort + 0.2)
  work <- 3 * groups$base_work + rows * (3 * groups$row_work + min(rows, 2000) * pair)
  list(direct = direct, chains = 1, work = work, groups = groups, effort = effort)
}
