# A probability sample is one of M samples in which row i stands M * inclusion[i] times. Swaps
# between the samples keep those counts, so the chance of a row is exact whatever the search does.

# In proportion to `size`, but at most 1.
inclusion_probabilities <- function(size, n) {
  positive <- which(size > 0)
  inclusion <- replace(size, positive, capped_shares(size[positive], 1 + 0 * positive, n))
  replace(inclusion, inclusion > 1 - 1e-12, 1)
}

draw_sample <- function(bound, inclusion, strata, effort) {
  certain <- which(inclusion == 1)
  open <- which(inclusion > 0 & inclusion < 1)
  if (round(sum(inclusion[open])) == 0) {
    return(certain)
  }
  samples <- build_samples(bound_rows(bound, open), inclusion[open], strata[open], effort)
  sort(c(certain, open[samples[, sample.int(ncol(samples), 1L)]]), method = "radix")
}

# The rows of each sample, in a column. No probability is 0 or 1.
build_samples <- function(bound, inclusion, strata, effort) {
  n <- round(sum(inclusion))
  samples <- sample_count(inclusion, n, effort)
  rows <- nearby_order(bound, max(2, bound$rows / (n * samples)))
  copies <- round_in_order(samples * inclusion[rows], strata[rows])
  ends <- cumsum(copies[copies > 0L])
  rows <- rep(rows, copies)
  own_strata <- if (!is.null(strata)) match(strata[rows], unique(strata[rows]))
  rules <- even_rules(length(rows), own_strata, samples)
  copied <- bound_rows(bound, rows)
  plan <- plan_samples(copied, rules, length(ends), effort)
  plan[c("same_strata", "levelled", "mass_cost", "coupling", "circulant")] <-
    list(TRUE, FALSE, tuning$samples$mass_cost, rep(1, samples), FALSE)
  expect_work(plan$work)
  # The rows are in order already. A block ends with the last copy of a row.
  last <- unique(findInterval(block_ends(length(rows), plan), ends, left.open = TRUE) + 1L)
  blocks <- list(
    bound = copied, rows = seq_along(rows), ends = ends[last], source = rows,
    most_items = max(diff(c(0, ends[last]))), most_places = max(diff(c(0, last))),
    weights = proportions(min(inclusion[rows]) / inclusion[rows])
  )
  # Copies are adjacent and are dealt in turn, so no sample starts with two of a row.
  start <- start_parts(rules, seq_along(rows))$part
  part <- .Call(C_match_joint, blocks, rules, start, plan, new_seed(), context())$part
  matrix(rows[order(part, method = "radix")], n)
}

# The copies of a row share its sweeps. There are `distinct` rows.
plan_samples <- function(bound, rules, distinct, effort) {
  if (is_smooth(bound)) {
    return(plan_parts(bound, rules, effort))
  }
  set <- tuning$samples
  along <- clamp(((nrow(bound$values) %||% Inf) - set$dims[1]) / diff(set$dims), 0, 1)
  by_dims <- function(pair) pair[1] * (pair[2] / pair[1])^along
  sweeps <- by_dims(set$sweeps) * max(distinct, set$least_rows) / bound$rows
  sweeps <- sweeps * if (length(rules$total) > 1L) set$stratified else 1
  plan <- plan_parts(bound, rules, effort,
    most_sweeps = min(sweeps, tuning$parts$most_sweeps), neighbours = set$neighbours
  )
  own <- c(set[c("far", "far_sweeps")], lapply(set[c("hot", "cold")], by_dims))
  replace(plan, names(own), own)
}

# Rounding the counts adds error, relative to that of a random sample, which more samples lower. But
# they also thin out the search, and may not fit in one block.
sample_count <- function(inclusion, n, effort) {
  set <- tuning$samples
  cost <- set$copy_cost * max(n / length(inclusion), set$least_share)
  most <- min(effort_gain(effort) * set$copies / n, set$most_cost / cost)
  counts <- 2:clamp(floor(most), set$count[1], set$count[2])
  spread <- inclusion[spread_rows(length(inclusion), 128)]
  due <- spread %o% counts
  rest <- due - floor(due)
  noise <- colSums(rest * (1 - rest) / spread^2) / counts^2 / sum((1 - spread) / spread)
  blocked <- counts * n > most_whole_items(effort)
  counts[which.min(noise + cost * counts + set$block_cost * blocked)]
}

# Whole numbers with these means, and with the same total. It is systematic sampling, stratum by
# stratum, so each stratum and each run of neighbours keeps its own total too, up to rounding.
round_in_order <- function(due, strata) {
  order <- seq_along(due)
  if (!is.null(strata)) {
    order <- order(sample.int(max(strata))[strata], method = "radix")
  }
  whole <- floor(due + 1e-9)
  rest <- pmax(due - whole, 0)[order]
  total <- round(sum(rest))
  reached <- pmin(floor(cumsum(rest) + stats::runif(1)), total)
  whole[order] <- whole[order] + diff(c(0, reached[-length(reached)], total))
  as.integer(whole)
}
