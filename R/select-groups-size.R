# The counting side of groups: which are free to pick, and a first choice with the right size.

most_strata_with_groups <- 10000L

# For each group: its `sizes`, its `mass` in the target, whether it is `fixed` or `free`, and the
# `stratum` of one of its rows, which is that of all if the groups are `nested`. `rows` lists all
# rows group by group, each group after its `offset`.
group_layout <- function(weights, rules, groups = rules$groups) {
  sizes <- tabulate(groups)
  has_any <- function(rows) tabulate(groups[rows], length(sizes)) > 0L
  fixed <- has_any(rules$fixed)
  barred <- has_any(if (!is.null(rules$eligible)) !rules$eligible)
  if (any(fixed & barred)) {
    abort_clash(
      c("fixed", "eligible", "groups"),
      "Row {rules$fixed[barred[groups[rules$fixed]]][1]} is fixed, but a row of its group is not
       eligible.", "Make the whole group eligible."
    )
  }
  strata <- length(attr(rules$strata, "labels"))
  if (strata > most_strata_with_groups && !is.null(rules$groups)) {
    abort(c(
      "With {.arg groups}, there may be at most {plain_number(most_strata_with_groups)} strata.",
      x = "There are {plain_number(strata)}.", i = "Merge them, or leave {.arg strata} out."
    ), "size")
  }
  layout <- list(
    sizes = sizes, fixed = fixed, free = !fixed & !barred, rows = order(groups, method = "radix"),
    offset = cumsum(sizes) - sizes, stratum = rep(1L, length(sizes)), nested = FALSE,
    mass = if (is.null(weights)) sizes / length(groups) else as.vector(rowsum(weights, groups))
  )
  if (strata > 1L) {
    sampled <- layout$rows[layout$offset + ceiling(stats::runif(length(sizes)) * sizes)]
    layout$stratum <- rules$strata[sampled]
    layout$nested <- all(layout$stratum[groups] == rules$strata)
  }
  layout
}

# The rows of some groups, group by group.
group_rows <- function(layout, groups) {
  layout$rows[sequence(layout$sizes[groups], layout$offset[groups] + 1L)]
}

check_group_room <- function(n, layout) {
  fixed_rows <- sum(layout$sizes[layout$fixed])
  available <- fixed_rows + sum(layout$sizes[layout$free])
  if (fixed_rows > n) {
    abort_clash(
      c("n", "fixed", "groups"),
      "The groups of the fixed rows hold {fixed_rows} rows, for n = {n}.",
      "Raise {.arg n}."
    )
  }
  if (available < n) {
    abort_clash(
      c("n", "eligible", "groups"),
      "The groups whose rows are all eligible hold {available} row{?s}, for n = {n}.",
      "Lower {.arg n}, or make more groups eligible."
    )
  }
}

# A fractional choice of n rows: the fixed groups, and a share of each in the `pool` that follows
# its mass and what its stratum still lacks.
group_shares <- function(n, layout, pool, strata) {
  sizes <- layout$sizes[pool]
  stratum <- layout$stratum[pool]
  mass <- layout$mass[pool] + 1e-12 * sizes / sum(sizes)
  fixed_rows <- group_counts(layout, layout$fixed, strata)
  lacking <- pmax(n * strata$share - fixed_rows, 1e-9)
  ids <- match(stratum, unique(stratum))
  rate <- mass / sizes * lacking[stratum] / rowsum(mass, ids)[ids]
  replace(as.double(layout$fixed), pool, capped_shares(rate, sizes, n - sum(fixed_rows)))
}

# Shares of at most 1, otherwise in proportion to `rate`, that make `total` rows.
capped_shares <- function(rate, sizes, total) {
  by_rate <- order(rate, decreasing = TRUE)
  full <- cumsum(sizes[by_rate]) - sizes[by_rate]
  pmin(rate * max((total - full) / rev(cumsum(rev((rate * sizes)[by_rate]))), 0), 1)
}

# Choices whose size is as near n as whole groups allow: two, if one above and one below are equally
# near. They start from a systematic sample along the `pool`, stratum by stratum.
first_choices <- function(n, layout, pool, strata) {
  pool <- pool[order(layout$stratum[pool], method = "radix")]
  due <- cumsum(c(stats::runif(1), group_shares(n, layout, pool, strata)[pool]))
  taken <- replace(layout$fixed, pool, diff(floor(due)) > 0)
  pool <- pool[sample.int(length(pool))]
  steps <- ifelse(taken[pool], -1L, 1L) * layout$sizes[pool]
  lapply(nearest_sums(sum(layout$sizes[taken]), steps, n), function(used) {
    choice <- toggle(taken, pool[used])
    exact <- if (layout$nested) meet_strata(taken, sum(layout$sizes[choice]), layout, pool, strata)
    exact %||% choice
  })
}

toggle <- function(taken, groups) replace(taken, groups, !taken[groups])

# Where groups are nested, each stratum is a subset-sum problem of its own. NULL if no choice of n
# rows gives each its share.
meet_strata <- function(taken, n, layout, pool, strata) {
  quota <- stratum_quotas(n, strata)
  counts <- group_counts(layout, taken, strata)
  pools <- split(pool, factor(layout$stratum[pool], seq_along(quota)))
  changes <- vector("list", length(quota))
  for (s in seq_along(quota)) {
    steps <- ifelse(taken[pools[[s]]], -1L, 1L) * layout$sizes[pools[[s]]]
    # One more row on both sides lets a stratum stay empty.
    changes[[s]] <- lapply(c(floor(quota[s]), ceiling(quota[s])), function(goal) {
      used <- nearest_sums(counts[s] + 1L, steps, goal + 1)[[1]]
      if (counts[s] + sum(steps[used]) == goal) pools[[s]][used]
    })
    if (all(vapply(changes[[s]], is.null, NA))) {
      return(NULL)
    }
  }
  possible <- vapply(changes, function(pair) !vapply(pair, is.null, NA), logical(2))
  up <- !possible[1, ]
  open <- which(possible[1, ] & possible[2, ] & quota %% 1 > 0)
  spare <- n - sum(floor(quota), up)
  if (spare < 0 || spare > length(open)) {
    return(NULL)
  }
  up[open[order(quota[open] %% 1, decreasing = TRUE)][seq_len(spare)]] <- TRUE
  toggle(taken, unlist(Map(`[[`, changes, up + 1L)))
}

# The rows of the groups `taken`, by the groups' strata.
group_counts <- function(layout, taken, strata) {
  tabulate(rep(layout$stratum[taken], layout$sizes[taken]), length(strata$share))
}

# The subset-sum problem: which of the `steps` lead from `start` to the positive numbers nearest
# `goal`? Equal steps go in bundles of 1, 2, 4 and so on, and the smaller bundles are tried first.
nearest_sums <- function(start, steps, goal) {
  by_step <- order(steps, method = "radix")
  rank <- sequence(rle(steps[by_step])$lengths)
  from <- which(bitwAnd(rank, rank - 1L) == 0L)
  count <- diff(c(from, length(steps) + 1L))
  jump <- steps[by_step[from]] * count
  grain <- Reduce(common_divisor, abs(jump[count == 1L]), 0L)
  hoped <- start
  if (grain > 0L) {
    hoped <- nearest(start + grain * ((goal - start) %/% grain + 0:1), goal)
  }
  # For each sum, from 0, the bundle that first reached it.
  via <- integer(start + sum(jump[jump > 0L]) + 1L)
  via[start + 1L] <- -1L
  reached <- start
  for (bundle in order(rank[from], by_step[from])) {
    if (isTRUE(all(via[hoped + 1L] != 0L))) break
    fresh <- reached + jump[bundle]
    fresh <- fresh[via[fresh + 1L] == 0L]
    via[fresh + 1L] <- bundle
    reached <- c(reached, fresh)
  }
  lapply(sort(nearest(reached, goal)), function(sum) {
    used <- integer()
    while (sum != start) {
      used <- c(used, via[sum + 1L])
      sum <- sum - jump[via[sum + 1L]]
    }
    by_step[sequence(count[used], from[used])]
  })
}

nearest <- function(sums, goal) {
  sums <- sums[sums > 0]
  sums[abs(sums - goal) == min(abs(sums - goal))]
}

common_divisor <- function(a, b) if (b == 0L) a else common_divisor(b, a %% b)
