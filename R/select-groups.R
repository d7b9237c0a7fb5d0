# Whole groups as a problem for the engine. Its constraint `groups` has their `layout`, the table of
# the `strata`, each row's `group` and `stratum`, and the groups `taken` at the start, which hold n
# rows. The search keeps that number.

# The choices of groups worth starting from. A small table can try both sizes that are nearest n.
group_options <- function(selection, n) {
  layout <- selection$items$layout
  check_group_room(n, layout)
  free <- which(layout$free)
  starts <- first_choices(n, layout, free[sample.int(length(free))], selection$strata)
  if (selection$bound$rows > 2000L || length(free) > 64L) starts[1] else starts
}

# Only a single block reads the target's embedding. Several get it for an exact MMD if it is cheap.
embeds_groups <- function(problem, plan) {
  single <- sum(problem$constraints$groups$layout$free) <= tuning$groups$whole
  plan$direct && (single || self_product_work(problem$bound) <= tuning$groups$exact_work)
}

# As search_problem().
search_groups <- function(problem, plan, seed) {
  groups <- problem$constraints$groups
  layout <- groups$layout
  if (!any(groups$taken & layout$free) || all(groups$taken[layout$free])) {
    return(c(nothing_picked, list(fixed = group_rows(layout, groups$taken))))
  }
  limits <- problem$constraints$limits
  if (!is.null(limits$share)) {
    groups$layout$mass <- as.vector(rowsum(limits$share, groups$group))
  }
  start <- cut_groups(problem, groups, plan$groups, seed)
  blocks <- group_blocks(problem$n, groups, start)
  fixed <- group_rows(layout, layout$fixed)
  if (length(blocks$sizes) > 1L || !plan$direct) {
    problem$target$embedding <- NULL
  } else if (length(fixed) > 0L) {
    fixed_sum <- mean_embedding(problem$bound, fixed, NULL, blocks$rows) * length(fixed) / problem$n
    problem$target$embedding[blocks$rows] <- problem$target$embedding[blocks$rows] - fixed_sum
  }
  large <- max(blocks$sizes) > plan$groups$exact_rows
  plan$landmarks <- is.null(problem$target$embedding) * plan$groups$landmarks[1 + large]
  taken <- start$taken[groups$group]
  terms <- c(if (!is.null(groups$stratum)) list(strata_term(problem$n, groups)), limits$terms)
  plan$groups <- c(plan$groups, list(
    group = groups$group, taken = taken, limits = flatten_terms(terms),
    totals = unlist(lapply(terms, term_totals, which(taken))),
    stiffness = if (is.null(limits)) 0 else tuning$limits$stiffness
  ))
  c(solve_blocks(problem, blocks, plan, seed), list(fixed = fixed))
}

# The `pool` of groups that the search may take, block by block, the `block` of each, and a start
# `taken` that is spread evenly over the blocks. A repair keeps its own.
cut_groups <- function(problem, groups, sizes, seed) {
  layout <- groups$layout
  free <- which(layout$free)
  if (length(free) <= sizes$whole) {
    return(list(pool = free, block = rep(1L, length(free)), taken = groups$taken))
  }
  share <- group_shares(problem$n, layout, free, groups$strata)[free]
  n_pick <- tabulate(layout$stratum[groups$taken & layout$free], length(groups$strata$share))
  as_points <- new_problem(
    group_positions(problem$bound, groups, free), sum(n_pick), list(weights = share / sum(share)),
    new_constraints(n_pick, layout$stratum[free])
  )
  in_blocks <- function(sample) {
    cut <- cut_blocks(as_points, list(sample = sample, block = sizes$block), seed)
    list(pool = free[cut$rows], block = rep(seq_along(cut$sizes), cut$sizes))
  }
  if (sizes$most_price > 0) {
    return(c(in_blocks(0), groups["taken"]))
  }
  wanted <- max(sizes$candidates * sum(n_pick), sizes$least)
  # Now and then no choice within a presample has exactly n rows.
  for (sample in c(if (wanted < 0.75 * length(free)) wanted, 0)) {
    cut <- in_blocks(sample)
    starts <- first_choices(problem$n, layout, cut$pool, groups$strata)
    if (sum(layout$sizes[starts[[1]]]) == problem$n) break
  }
  c(cut, list(taken = starts[[1]]))
}

# Groups as points, for any kernel: their mean kernel value with a few rows, less its mean.
group_positions <- function(bound, groups, pool) {
  rows <- group_rows(groups$layout, pool)
  marks <- rows[spread_rows(length(rows), 16)]
  sums <- matrix(.Call(C_group_gram, bound, rows, groups$group, marks, context()), length(marks))
  values <- t(t(sums) - colMeans(sums)) / rep(groups$layout$sizes[pool], each = length(marks))
  bind_coordinates("energy", values, c(0, 0), kernel_energy())
}

# Blocks of rows. Their local target is a share of each group, with as many rows as the start.
group_blocks <- function(n, groups, start) {
  sizes <- groups$layout$sizes[start$pool]
  by_block <- function(values) as.vector(rowsum(values, start$block))
  n_pick <- by_block(sizes * start$taken[start$pool])
  share <- group_shares(n, groups$layout, start$pool, groups$strata)
  own <- share[start$pool]
  share[start$pool] <- own * (n_pick / by_block(sizes * own))[start$block]
  list(
    rows = group_rows(groups$layout, start$pool), sizes = by_block(sizes), n_pick = n_pick,
    picks = rep(1L, sum(n_pick)), weights = share[groups$group] / n
  )
}
