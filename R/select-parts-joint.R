# The plan and the blocks of the joint search. See `parts_plan` in src/search/parts_anneal.h.

plan_parts <- function(bound, rules, effort, circulant = FALSE,
                       most_sweeps = tuning$parts$most_sweeps,
                       neighbours = tuning$parts$neighbours) {
  set <- tuning$parts
  items <- length(rules$size)
  count <- length(rules$share)
  gain <- effort_gain(effort)
  depth <- clamp(((nrow(bound$values) %||% Inf) - 2) / 5, 0, 1)
  by_depth <- function(pair) pair[1] * (pair[2] / pair[1])^depth
  # A block needs several items of each part.
  limit <- max(by_depth(set$block) * gain^0.3, 16 * count)
  limit <- clamp(limit, 64, min(set$whole, 2^24 / count))
  whole <- items <= max(limit, most_whole_items(effort))
  blocks <- if (whole) 1 else 2^ceiling(log2(items / limit))
  block <- ceiling(items / blocks)
  neighbours <- min(neighbours, block)
  step <- 3 * neighbours + 0.05 * block * (if (circulant) count else 2) + 1300 * rules$grouped
  sweeps <- gain * (set$least_work / items + set$item_work) / step
  sweeps <- round(clamp(sweeps, 4, max(gain * most_sweeps, 4)))
  large <- !is.null(rules$item) && bound$rows / blocks > tuning$groups$exact_rows / 2
  landmarks <- floor(min(by_depth(set$landmarks), 4e4 / count)) * !whole
  chained <- blocks >= 8 && is.null(rules$item)
  tries <- clamp(floor(gain * set$tries / items^2), 1, 30)
  list(
    blocks = blocks, grain = if (4 * count <= block) count else 1,
    neighbours = neighbours, far = set$far, far_sweeps = 1, sweeps = sweeps, hot = set$hot,
    cold = set$cold, goal = 0,
    landmarks = if (large) tuning$groups$landmarks[2] else landmarks,
    chains = if (chained) clamp(2 * floor(blocks / 16), 2, tuning$most_chains) else 1,
    same_strata = (circulant && !rules$grouped) || chained, mass_cost = 0,
    levelled = all(whole, items >= set$levelled, !circulant, is_even(rules$share)),
    exact_rows = if (large) tuning$groups$exact_rows else bound$rows,
    tries = if (circulant || bound$rows > 2000) 1 else tries,
    work = items * (sweeps * step + block * (2 + pair_work(bound)))
  )
}

most_whole_items <- function(effort) tuning$parts$whole * min(effort_gain(effort), 1)^0.3

nearby_order <- function(bound, leaf = 8L) {
  if (is.null(bound$values)) {
    bound <- group_positions_of(bound, seq_len(bound$rows))
  }
  .Call(C_nearby_order, bound, as.integer(leaf), new_seed(), context())
}

# Rows without coordinates, and groups, are placed by their kernel with a few rows.
group_positions_of <- function(bound, item) {
  groups <- list(group = item, layout = group_layout(NULL, list(groups = item)))
  group_positions(bound, groups, seq_len(max(item)))
}

# Where it can, a block holds the same number of items of each part.
block_ends <- function(items, plan) {
  c(plan$grain * round(seq_len(plan$blocks - 1) * items / plan$blocks / plan$grain), items)
}

# The items' `order`, and what match_joint() in src/r_parts.c reads.
item_blocks <- function(bound, item, plan) {
  items <- if (is.null(item)) bound$rows else max(item)
  order <- if (plan$blocks == 1) {
    plan$order %||% sample.int(items)
  } else {
    nearby_order(if (is.null(item)) bound else group_positions_of(bound, item), 32L)
  }
  ends <- block_ends(items, plan)
  blocks <- list(bound = bound, order = order, rows = order, item = item)
  blocks$most_items <- blocks$most_places <- max(diff(c(0, ends)))
  if (!is.null(item)) {
    blocks$rows <- order(order(order)[item], method = "radix")
    ends <- cumsum(tabulate(item)[order])[ends]
  }
  c(blocks, list(ends = as.integer(ends)))
}
