# The user's rules as constraints for the engine.

# All that a search needs but n.
new_selection <- function(bound, weights, rules, method, effort, control) {
  selection <- list(
    bound = bound, target = row_target(weights), rules = rules, method = method, effort = effort,
    control = control, strata = strata_table(bound$rows, rules$strata_weights %||% weights, rules)
  )
  if (is.null(rules$groups) && is.null(rules$limits)) {
    return(selection)
  }
  # Limits are met by exchanges of items, which are the groups, or else single rows.
  selection$demand <- nearby_weights(bound, weights, rules$eligible)
  group <- rules$groups %||% seq_len(bound$rows)
  selection$items <- list(
    layout = group_layout(selection$demand, rules, group), strata = selection$strata, group = group,
    stratum = rules$strata
  )
  selection
}

# The names of the rules that the user gave.
given_rules <- function(rules) {
  given <- names(without_null(rules))
  kinds <- c("fixed", "eligible", "strata", "groups", "limits")
  kinds[kinds %in% given & !kinds %in% rules$implied]
}

# n rows under the rules, as run_engine() returns them.
pick_rows <- function(selection, n, scored = TRUE) {
  if (isTRUE(selection$weighted)) {
    return(weigh_picks(selection, pick_rows(replace(selection, "weighted", FALSE), n, scored)))
  }
  rules <- selection$rules
  bounds <- stratum_bounds(n, selection$strata)
  starts <- if (is.null(rules$groups)) {
    count_options(selection$bound, bounds, rules, selection$control)
  } else {
    group_options(selection, n)
  }
  tries <- lapply(starts, search_from, selection, scored || length(starts) > 1L)
  if (length(tries) == 1L) {
    return(tries[[1]])
  }
  faults <- vapply(tries, function(try) {
    strata_fault(stratum_counts(try$indices, rules$strata), selection$strata)
  }, 0)
  tries[[order(faults, vapply(tries, function(try) try$mmd %||% 0, 0))[1]]]
}

# `start` has the count of each stratum or, with groups, flags those that are taken.
search_from <- function(start, selection, scored) {
  rules <- selection$rules
  items <- if (!is.null(rules$groups)) c(selection$items, list(taken = start))
  n <- sum(if (is.null(items)) start else items$layout$sizes[start])
  n_pick <- if (is.null(items)) start - selection$strata$fixed else n
  limits <- if (!is.null(rules$limits)) limit_constraints(selection, n)
  constraints <- rule_constraints(n_pick, selection$bound$rows, rules, items, limits)
  problem <- new_problem(selection$bound, n, selection$target, constraints)
  run_engine(problem, selection$method, selection$effort, selection$control, scored = scored)
}

# For each stratum: its `share` of the target, its `fixed` rows, and the rows `available` to it.
strata_table <- function(rows, weights, rules) {
  strata <- rules$strata
  if (is.null(strata)) {
    available <- if (is.null(rules$eligible)) rows else sum(rules$eligible)
    return(list(share = 1, fixed = length(rules$fixed), available = available, rows = rows))
  }
  sizes <- tabulate(strata)
  open <- if (is.null(rules$eligible)) strata else strata[rules$eligible]
  list(
    share = if (is.null(weights)) sizes / rows else as.vector(rowsum(weights, strata)),
    fixed = tabulate(strata[rules$fixed], length(sizes)),
    available = tabulate(open, length(sizes)),
    rows = sizes, labels = attr(strata, "labels")
  )
}

# Rounding error must not turn a whole quota into a choice between two counts.
stratum_quotas <- function(n, strata) {
  quota <- n * strata$share
  ifelse(abs(quota - round(quota)) < 1e-7, round(quota), quota)
}

stratum_counts <- function(rows, codes) {
  if (is.null(codes)) length(rows) else tabulate(codes[rows], length(attr(codes, "labels")))
}

# Zero if every stratum has its share of these rows, up to rounding.
strata_fault <- function(counts, strata) {
  quota <- stratum_quotas(sum(counts), strata)
  sum(pmax(floor(quota) - counts, counts - ceiling(quota), 0)^2)
}

# The `low` and `high` count of each stratum, or an error if no counts between them make n.
stratum_bounds <- function(n, strata) {
  if (sum(strata$fixed) > n) {
    abort_clash(
      c("n", "fixed"), "There are {sum(strata$fixed)} fixed rows, and they count in n = {n}.",
      "Raise {.arg n}."
    )
  }
  if (sum(strata$available) < n) {
    abort_clash(
      c("n", "eligible"), "Only {sum(strata$available)} row{?s} {?is/are} eligible, for n = {n}.",
      "Lower {.arg n}, or make more rows eligible."
    )
  }
  quota <- stratum_quotas(n, strata)
  low <- pmax(floor(quota), strata$fixed)
  high <- pmin(ceiling(quota), strata$available)
  if (any(strata$fixed > ceiling(quota)) || sum(low) > n) {
    abort_stratum("fixed", which.max(strata$fixed - quota), n, strata)
  }
  if (any(strata$available < floor(quota)) || sum(high) < n) {
    short <- which.max(quota - strata$available)
    cause <- if (strata$rows[short] < quota[short]) "weights" else "eligible"
    abort_stratum(cause, short, n, strata)
  }
  list(n = n, quota = quota, low = low, high = high)
}

abort_stratum <- function(rule, stratum, n, strata) {
  count <- strata[[switch(rule, fixed = "fixed", eligible = "available", "rows")]][stratum]
  abort_clash(
    c("strata", rule),
    paste(
      "Stratum {.val {quoted(strata$labels[stratum])}} is due",
      "{plain_number(round(n * strata$share[stratum], 2))} of the {n} rows, but has", count,
      switch(rule, fixed = "fixed.", eligible = "eligible.", "in all.")
    ),
    switch(rule,
      fixed = "Raise {.arg n}, fix fewer rows, or merge strata.",
      eligible = "Lower {.arg n}, make more rows eligible, or merge strata.",
      "Lower {.arg n}, or merge strata."
    )
  )
}

# Which strata round up? A list of the counts worth trying. A tiny table can try them all. The
# largest remainders serve for a few strata, but among many they would favour strata of one size.
count_options <- function(bound, bounds, rules, control) {
  open <- which(bounds$high > bounds$low)
  spare <- bounds$n - sum(bounds$low)
  remainder <- (bounds$quota - bounds$low)[open]
  raised <- if (spare == 0 || spare == length(open)) {
    list(seq_len(spare))
  } else if (bound$rows <= 32L && choose(length(open), spare) <= 20) {
    utils::combn(length(open), spare, simplify = FALSE)
  } else if (length(open) <= 16L) {
    list(order(-remainder)[seq_len(spare)])
  } else {
    shuffled <- sample.int(bound$rows)
    representatives <- bound_rows(bound, shuffled[match(open, rules$strata[shuffled])])
    problem <- new_problem(representatives, spare, row_target(remainder / sum(remainder)))
    run_engine(problem, "prox", 0, replace(control, "margins", 0), scored = FALSE)
  }
  lapply(unname(raised), function(up) bounds$low + tabulate(open[up], length(bounds$low)))
}

# The one place where rules become constraints. A search that exchanges `items` has the fixed and
# eligible rows and the strata in their layout. Strata with nothing to pick count as not eligible.
rule_constraints <- function(n_pick, rows, rules, items = NULL, limits = NULL) {
  stratum <- NULL
  if (is.null(items) && sum(lengths(list(n_pick, rules$fixed, rules$eligible))) > 1L) {
    open <- n_pick > 0
    stratum <- (cumsum(open) * open)[rules$strata %||% rep(1L, rows)] * (rules$eligible %||% 1L)
    n_pick <- if (any(open)) n_pick[open] else 0L
  }
  new_constraints(n_pick, stratum, if (is.null(items)) rules$fixed, items, limits)
}

# Says where the rows taken leave a stratum out, or miss its share.
inform_strata <- function(indices, strata, codes) {
  if (is.null(codes)) {
    return(invisible())
  }
  counts <- stratum_counts(indices, codes)
  quota <- stratum_quotas(length(indices), strata)
  worst <- which.max(abs(counts - quota)) # nolint: object_usage_linter. The message uses it.
  absent <- quoted(strata$labels[counts == 0L & quota > 0])
  if (strata_fault(counts, strata) > 0) {
    inform(c(
      "With whole {.arg groups}, the shares of {.arg strata} are met only roughly.",
      i = "Stratum {.val {quoted(strata$labels[worst])}} is furthest off: it is due
           {plain_number(round(quota[worst], 1))} of {length(indices)} rows, and has
           {counts[worst]}."
    ))
  } else if (length(absent) > 0L) {
    inform(c(
      "{length(absent)} {?stratum is/strata are} too rare for a place among
       {length(indices)} rows.",
      i = "Left out: {.val {utils::head(absent, 5)}}{if (length(absent) > 5L) ', and more'}."
    ))
  }
}
