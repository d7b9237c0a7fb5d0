# Where the picks must go when some of the target lies on rows that cannot be picked.

# The target's weights, with those of the rows that are not `eligible` moved to nearby ones that
# are. Either may be NULL, for equal weights and for all rows. The attribute `far` is the weight
# that found no eligible row in its own neighbourhood.
nearby_weights <- function(bound, weights, eligible) {
  if (is.null(eligible) || all(eligible) || !any(eligible)) {
    return(weights)
  }
  weights <- weights %||% rep(1 / bound$rows, bound$rows)
  leaf <- rep(1L, bound$rows)
  if (!is.null(bound$values)) {
    leaves <- cut_blocks(new_problem(bound, 0L, list()), list(sample = 0, block = 128), 1L)
    leaf[leaves$rows] <- rep(seq_along(leaves$sizes), leaves$sizes)
  }
  counts <- tabulate(leaf[eligible], max(leaf))
  open <- which(counts > 0L)
  # Weight in a leaf without eligible rows goes to the nearest leaf in the order that has some.
  nearest <- findInterval(seq_along(counts), open[-1] - diff(open) / 2)[leaf]
  moved <- as.vector(rowsum(weights * !eligible, nearest)) / counts[open]
  structure((weights + moved[nearest + 1L]) * eligible, far = sum(weights[counts[leaf] == 0L]))
}

# Adds the `demand`: the weights by which a presample keeps candidates. A block cannot make up for a
# part of the target that is displaced beyond its own rows, so such a problem gets a single block if
# that is affordable.
plan_coverage <- function(plan, problem, costs) {
  stratum <- problem$constraints$stratum
  share <- problem$constraints$limits$share
  if (min(stratum, 1L) > 0L && is.null(share)) {
    return(plan)
  }
  bound <- problem$bound
  weights <- problem$target$weights
  demand <- share %||% nearby_weights(bound, weights, stratum > 0L)
  sizes <- tuning$coverage
  # Where moved weight piles up, only the very nearest rows will do, so few may be left out.
  more <- 1 + sizes$far * (attr(demand, "far") %||% 0)
  wanted <- sizes$rows * problem$n * costs$gain^0.3 * 2^costs$depth * sqrt(more)
  kept <- min(bound$rows, max(plan$block, wanted))
  work <- kept * (kept * costs$f64 + 6 * problem$n * costs$scan)
  affordable <- work < sizes$work * costs$gain
  if (affordable && is_displaced(bound, weights, demand, problem$n, costs)) {
    plan$kept <- kept
    target_rows <- sizes$target_rows * problem$n * costs$gain^0.3 * 4^costs$depth
    plan$sample <- clamp(target_rows, kept / 4, kept)
    plan[c("block", "landmarks", "chains")] <- list(kept, sizes$landmarks, 1)
    plan$limit <- bound$rows
  } else if (is.null(share) && !is.null(weights) && sum(weights[stratum > 0L]) == 0) {
    # Half as many rows of another target cost what the candidates' own embedding would.
    plan$sample <- plan$sample / 2
  }
  plan$demand <- demand * (more * plan$kept / max(plan$sample, 1))
  plan
}

# Whether over 1% of the target has left its neighbourhood or finds too few rows there, or samples
# of the demand and of the target differ by more than chance, which varies less in more dimensions.
is_displaced <- function(bound, weights, demand, n, costs) {
  if (sum(attr(demand, "far"), pmax(demand - 1 / n, 0)) > 0.01) {
    return(TRUE)
  }
  own <- list(rows = spread_rows(bound$rows, 500, demand))
  target <- list(measure = list(rows = spread_rows(bound$rows, 500, weights)))
  squared <- score_measures(list(bound = bound, target = target), list(own), exact = TRUE)$squared
  squared > (3 - 1.6 * costs$depth) * single_draw_squared(bound, weights) / 250
}
