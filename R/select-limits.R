# Limits as constraints for the engine. A fractional subset that keeps them guides the presample and
# the blocks, multipliers bring the search near them, and exchanges in a pool meet them exactly.

# The `terms` at this n, each row's `share` of the fractional subset, which sum to 1, the `items` to
# exchange, the names of the other `rules`, and all rules as they were `given`.
limit_constraints <- function(selection, n) {
  items <- selection$items
  free <- group_rows(items$layout, items$layout$free)
  limits <- list(
    terms = lapply(selection$rules$limits, standard_term, free, n), items = items,
    rules = setdiff(given_rules(selection$rules), c("strata", "limits"))
  )
  demand <- selection$demand %||% rep(1, selection$bound$rows)
  share <- relax_limits(limits, n, demand, rounds = 40, tolerance = 0.3 + sqrt(n) / 10)
  if (is.null(share)) {
    abort_limits(limits, n, function(fewer) is.null(relax_limits(fewer, n, demand)))
  }
  c(limits, list(share = share / n, given = selection$rules))
}

# Whole groups meet the strata only as well as they can, so those are then no bound.
binding_terms <- function(limits, n) {
  items <- if ("groups" %in% limits$rules) without_strata(limits$items) else limits$items
  size <- strata_term(n, without_strata(items))
  c(if (!is.null(items$stratum)) list(strata_term(n, items)), limits$terms, list(size))
}

without_strata <- function(items) {
  items$layout$stratum[] <- 1L
  replace(items, c("stratum", "strata"), list(NULL, list(share = 1)))
}

# Each row's share of a fractional subset, or NULL if there is provably none.
relax_limits <- function(limits, n, demand, rounds = 200, tolerance = 1e-6) {
  layout <- limits$items$layout
  free <- group_rows(layout, layout$free)
  fixed <- group_rows(layout, layout$fixed)
  size <- n - length(fixed)
  share <- replace(numeric(length(demand)), fixed, 1)
  if (size == 0) {
    return(if (keeps_terms(limits$terms, fixed)) share)
  }
  start <- demand[free] + 1e-200
  terms <- free_terms(binding_terms(limits, n), free, fixed)
  found <- calibrate(terms, size * start / sum(start), size, rounds, tolerance)
  if (!is.null(found)) replace(share, free, (found + 1e-200) * size / sum(found + 1e-200))
}

keeps_terms <- function(terms, rows) all(unlist(lapply(terms, term_excess, rows)) == 0)

# As `multiplier_plan` in src/search/multipliers.h.
multiplier_plan <- function(problem, share) {
  constraints <- problem$constraints
  size <- sum(constraints$n_pick)
  share <- (share + 1e-200) * ((constraints$stratum %||% 1L) > 0L)
  share[constraints$fixed] <- 0
  rows <- which(share > 0)
  slack <- lapply(constraints$limits$terms, function(term) {
    due <- term_totals(term, constraints$fixed) +
      term_totals(term, rows, share[rows] * size / sum(share))
    replace(term, c("low", "high"), list((term$low - due) / size, (term$high - due) / size))
  })
  c(flatten_terms(slack), list(share = share))
}

# Adds a `last` stage to what search_problem() `found`, or fails.
meet_limits <- function(problem, plan, found, seed) {
  started <- seconds_now()
  limits <- problem$constraints$limits
  start <- c(found$fixed, found$rows[, ncol(found$rows)])
  repair <- function(limits) repair_subset(problem, limits, start, plan$effort, seed)
  rows <- repair(limits)
  if (is.null(rows) && "groups" %in% limits$rules && !is.null(limits$items$stratum)) {
    limits$items <- without_strata(limits$items)
    rows <- repair(limits)
  }
  if (is.null(rows)) {
    relaxed <- function(fewer) is.null(relax_limits(fewer, problem$n, limits$share))
    searched <- if (is_enumerated(limits, problem$n)) function(fewer) is.null(repair(fewer))
    abort_limits(limits, problem$n, if (relaxed(limits)) relaxed else searched)
  }
  check_given_terms(limits$given$limits, rows)
  list(
    fixed = found$fixed, rows = cbind(found$rows, setdiff(rows, found$fixed)), last = "limits",
    seconds = c(found$seconds, seconds_now() - started)
  )
}

# Whether the search tries every choice, even at its least work: see src/search/group_search.c.
is_enumerated <- function(limits, n) {
  layout <- limits$items$layout
  free <- sum(layout$free)
  size <- n - sum(layout$sizes[layout$fixed])
  steps <- if ("groups" %in% limits$rules) 2^free else choose(free + 1, size)
  free <= 40 && steps <= tuning$limits$pool["work", 2] * tuning$limits$hard_work[1] / 64
}

# Rows that keep the limits, or NULL. Each round searches a pool of items. After one that gains
# nothing, exchanges may cost more, and at last a few rounds get much more work.
repair_subset <- function(problem, limits, rows, effort, seed) {
  terms <- binding_terms(limits, problem$n)
  free <- sum(limits$items$layout$free)
  few <- free < tuning$limits$few
  # A search of a few rows may also improve on a subset that keeps the limits already.
  rounds_due <- few & !"groups" %in% limits$rules
  least <- Inf
  stalls <- hard_rounds <- 0
  for (round in 1:200) {
    excess <- lapply(terms, term_excess, rows)
    total <- sum(unlist(excess)^2)
    if (total == 0 && round > rounds_due) {
      return(rows)
    }
    stalls <- stalls + (total > 0.99 * least)
    least <- min(least, total)
    pool <- plan_pool(unlist(excess), stalls, few, effort)
    hard_rounds <- hard_rounds + isTRUE(pool$hard)
    if (is.null(pool) || hard_rounds > tuning$limits$most_hard_rounds) break
    pressure <- if (free > pool$members + pool$others) term_pressure(terms, excess)
    items <- pool_items(problem$bound, limits, rows, pressure, pool)
    rows <- search_pool(problem, items, limits, pool, bitwXor(seed, round))
  }
  NULL
}

# The sizes and the work of a round that follows so many `stalls`, or NULL past the last.
plan_pool <- function(excess, stalls, few, effort) {
  set <- tuning$limits
  prices <- if (few) Inf else set$prices
  hard <- stalls + 1 - length(prices)
  if (hard > length(set$hard_work)) {
    return(NULL)
  }
  small <- all(!few, stalls < 2, sum(abs(excess)) <= set$small_excess)
  # Bounds such as caps on sites take a swap each. If very many are broken, the pool is cut into
  # blocks, which see the other members only through landmarks.
  broken <- sum(excess != 0)
  pool <- as.list(set$pool[, 2 - small + (broken > set$pool["members", 2] / 2)])
  if (broken > set$most_broken) {
    pool[c("members", "others", "screened")] <- as.list(broken * set$for_each_broken[c(1, 2, 2)])
  }
  pool$work <- pool$work * if (hard > 0) set$hard_work[hard] else min(effort + 0.2, 30)
  c(pool, hard = hard > 0, hot = few | hard > 0, most_price = c(prices, Inf, Inf)[stalls + 1])
}

# How much each row adds to the totals that are too high, less those that are too low.
term_pressure <- function(terms, excess) {
  Reduce(`+`, Map(function(term, off) sign(off)[term$code] * term$value, terms, excess))
}

# The items, with only a pool of them free. Half of the pool is those whose exchange helps most, and
# the others are members at random, and candidates that lie near those.
pool_items <- function(bound, limits, rows, pressure, sizes) {
  items <- limits$items
  layout <- items$layout
  items$taken <- tabulate(items$group[rows], length(layout$sizes)) > 0L
  if (is.null(pressure)) {
    return(items)
  }
  per_item <- function(values) {
    if ("groups" %in% limits$rules) c(rowsum(values, items$group)) / layout$sizes else values
  }
  pressure <- per_item(pressure)
  shuffled <- function(among, chance) among[order(stats::rexp(length(among)) / chance)]
  choose <- function(among, helps, count) {
    best <- utils::head(order(-helps[among], method = "radix"), count / 2)
    utils::head(c(among[best], among[-best]), count)
  }
  members <- choose(shuffled(which(layout$free & items$taken), 1), pressure, sizes$members)
  others <- which(layout$free & !items$taken)
  others <- choose(shuffled(others, per_item(limits$share)[others]), -pressure, sizes$screened)
  if (length(others) > sizes$others) {
    first_rows <- function(items) layout$rows[layout$offset[items] + 1L]
    gram <- kernel_gram(bound, first_rows(others), first_rows(members))
    others <- others[order(-gram[cbind(seq_along(others), max.col(gram, "first"))])]
  }
  pool <- c(members, choose(others, -pressure, sizes$others))
  items$layout$free <- tabulate(pool, length(layout$sizes)) > 0L
  items$layout$fixed <- items$taken & !items$layout$free
  items
}

search_pool <- function(problem, items, limits, pool, seed) {
  at <- group_rows(items$layout, items$layout$free)
  plan <- plan_groups(length(at) <= tuning$groups$exact_rows, length(at), 1, 1)
  whole <- sum(tuning$limits$pool[c("members", "others"), 2])
  plan$groups[c("whole", "base_work", "row_work", "most_price")] <-
    list(whole, pool$work, 0, pool$most_price)
  plan$direct <- plan$direct && sum(items$layout$free) <= whole
  plan$groups$pair_work <- if (length(items$taken) <= 40L) pool$work else 400
  if (!pool$hot) {
    plan$groups[c("hot", "cold")] <- tuning$limits[c("hot", "cold")]
  }
  if (plan$direct && is.null(problem$target$embedding)) {
    embedding <- mean_embedding(problem$bound, NULL, problem$target$weights, at)
    problem$target$embedding <- replace(numeric(problem$bound$rows), at, embedding)
  }
  problem$constraints <-
    rule_constraints(problem$n, problem$bound$rows, limits$given, items, limits["terms"])
  found <- search_groups(problem, plan, seed)
  c(found$fixed, found$rows)
}

# `is_impossible(limits)` proves that some limits cannot be met, and is NULL if nothing does. Those
# without which it still holds are not named.
abort_limits <- function(limits, n, is_impossible) {
  if (is.null(is_impossible)) {
    abort(c(
      "Found no subset of {n} row{?s} that meets the {.arg limits} on {.val {term_names(limits)}}.",
      x = "They were not proved impossible, but they leave little room.",
      i = "Loosen one of them: an exact total is the hardest to meet."
    ), "rules")
  }
  if (!is.null(limits$items$stratum)) {
    fewer <- replace(limits, "items", list(without_strata(limits$items)))
    limits <- if (is_impossible(fewer)) fewer else limits
  }
  for (t in rev(seq_along(limits$terms))) {
    fewer <- replace(limits, "terms", list(limits$terms[-t]))
    limits <- if (length(fewer$terms) > 0L && is_impossible(fewer)) fewer else limits
  }
  abort_clash(
    c("n", "limits", limits$rules, if (!is.null(limits$items$stratum)) "strata"),
    "No subset of {n} row{?s} can meet the {cli::qty(length(limits$terms))}limit{?s} on
     {.val {term_names(limits)}}.",
    "Loosen {cli::qty(length(limits$terms))}{?it/one of them}, or change {.arg n}."
  )
}

term_names <- function(limits) quoted(vapply(limits$terms, `[[`, "", "name"))
