# Where the picks must go when some of the target lies on rows that cannot be picked.

# The target's weights, with those of the rows that are not `eligible` moved to nearby ones that
# are. Either may be NULL, for equal weights and for all rows.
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
  # A leaf with no eligible row joins the nearest in the order that has some.
  open <- which(tabulate(leaf[eligible]) > 0L)
  leaf <- (findInterval(seq_len(max(leaf)), open[-1] - diff(open) / 2) + 1L)[leaf]
  moved <- as.vector(rowsum(weights * !eligible, leaf)) / tabulate(leaf[eligible])
  (weights + moved[leaf]) * eligible
}

# The weights by which a presample keeps candidates, or NULL for the target's own.
presample_demand <- function(problem, plan) {
  stratum <- problem$constraints$stratum
  share <- problem$constraints$limits$share
  if (plan$sample == 0 || min(stratum, 1L) > 0L) {
    return(share)
  }
  demand <- share %||% nearby_weights(problem$bound, problem$target$weights, stratum > 0L)
  count <- plan$sample * tuning$edge
  edge <- facing_rows(problem$bound, problem$target$weights, demand, which(stratum > 0L), count)
  replace(demand, edge, pmax(demand[edge], 1 / plan$sample))
}

# The `count` candidates at which the witness function between the `demand` and the target is
# lowest. They face the part of the target that no candidate covers, and must stand in for it.
facing_rows <- function(bound, weights, demand, candidates, count) {
  own <- spread_rows(bound$rows, 64, demand)
  target <- spread_rows(bound$rows, 64, weights)
  signs <- rep(c(1 / length(own), -1 / length(target)), c(length(own), length(target)))
  witness <- mean_embedding(bound, c(own, target), signs, candidates)
  candidates[utils::head(order(witness, method = "radix"), count)]
}
