# Fixed rows, eligibility and strata, as requests to the engine.

# All that a search needs but n. Searches for several n share the target's embedding, which is made
# when first needed.
new_job <- function(bound, weights, rules, method, effort, control) {
  embedded <- NULL
  list(
    bound = bound, weights = weights, rules = rules, method = method, effort = effort,
    control = control, census = take_census(bound$rows, weights, rules),
    layout = if (!is.null(rules$groups)) group_layout(weights, rules),
    is_small = function(n) {
      make_plan(bound, new_request(n, weights), "prox", effort, control)$direct
    },
    embedded = function() {
      embedded <<- embedded %||% embed_request(new_request(1L, weights), bound)
      embedded[c("embedding", "energy")]
    }
  )
}

# n rows under the rules, as run_engine() returns them.
pick_rows <- function(job, n, scored = TRUE) {
  bounds <- seat_bounds(n, job$census)
  if (!is.null(job$layout)) {
    return(pick_groups(job, n, scored))
  }
  options <- seat_options(job$bound, bounds, job$rules, job$control)
  best_try(lapply(options, function(counts) {
    request <- seat_request(n, counts - job$census$fixed, job$bound$rows, job$weights, job$rules)
    run_request(job, request, scored || length(options) > 1L)
  }))
}

run_request <- function(job, request, scored) {
  started <- seconds_now()
  plan <- make_plan(job$bound, request, job$method, job$effort, job$control)
  expect_work(plan$work)
  if (plan$direct && request$n < job$bound$rows) {
    request[c("embedding", "energy")] <- job$embedded()
  }
  waited <- seconds_now() - started
  found <- run_engine(
    job$bound, request, job$method, job$effort, job$control, scored = scored
  )
  if (scored) {
    found$stages$seconds[1] <- found$stages$seconds[1] + waited
  }
  found
}

# The lowest MMD among those with the least `fault`.
best_try <- function(tries, fault = numeric(length(tries))) {
  tries[[order(fault, vapply(tries, function(try) try$mmd %||% 0, 0))[1]]]
}

# For each stratum: its `share` of the target, its `fixed` rows, and the rows `available` to it.
take_census <- function(rows, weights, rules) {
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
stratum_quotas <- function(n, census) {
  quota <- n * census$share
  ifelse(abs(quota - round(quota)) < 1e-7, round(quota), quota)
}

stratum_counts <- function(rows, strata) {
  if (is.null(strata)) length(rows) else tabulate(strata[rows], length(attr(strata, "labels")))
}

# Zero if every stratum has its share of these rows, up to rounding.
strata_fault <- function(counts, census) {
  quota <- stratum_quotas(sum(counts), census)
  sum(pmax(floor(quota) - counts, counts - ceiling(quota), 0)^2)
}

# The `low` and `high` count of each stratum, or an error if no counts between them make n.
seat_bounds <- function(n, census) {
  if (sum(census$fixed) > n) {
    abort_clash(
      c("n", "fixed"), "There are {sum(census$fixed)} fixed rows, and they count in n = {n}.",
      "Raise {.arg n}."
    )
  }
  if (sum(census$available) < n) {
    abort_clash(
      c("n", "eligible"), "Only {sum(census$available)} row{?s} {?is/are} eligible, for n = {n}.",
      "Lower {.arg n}, or make more rows eligible."
    )
  }
  quota <- stratum_quotas(n, census)
  low <- pmax(floor(quota), census$fixed)
  high <- pmin(ceiling(quota), census$available)
  if (any(census$fixed > ceiling(quota)) || sum(low) > n) {
    abort_stratum("fixed", which.max(census$fixed - quota), n, census)
  }
  if (any(census$available < floor(quota)) || sum(high) < n) {
    short <- which.max(quota - census$available)
    cause <- if (census$rows[short] < quota[short]) "weights" else "eligible"
    abort_stratum(cause, short, n, census)
  }
  list(n = n, quota = quota, low = low, high = high)
}

abort_stratum <- function(rule, stratum, n, census) {
  count <- census[[switch(rule, fixed = "fixed", eligible = "available", "rows")]][stratum]
  abort_clash(
    c("strata", rule),
    paste(
      "Stratum {.val {quoted(census$labels[stratum])}} is due",
      "{plain_number(round(n * census$share[stratum], 2))} of the {n} rows, but has", count,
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
seat_options <- function(bound, bounds, rules, control) {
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
    delegates <- bound_rows(bound, shuffled[match(open, rules$strata[shuffled])])
    request <- new_request(spare, remainder / sum(remainder))
    run_engine(delegates, request, "prox", 0, control, scored = FALSE)
  }
  lapply(unname(raised), function(up) bounds$low + tabulate(open[up], length(bounds$low)))
}

seat_request <- function(n, seats, rows, weights, rules) {
  if (length(rules$fixed) == 0L && is.null(rules$eligible) && length(seats) == 1L) {
    return(new_request(n, weights))
  }
  seated <- seats > 0
  role <- ifelse(seated, cumsum(seated) - 1L, ineligible_role)
  roles <- if (is.null(rules$strata)) rep(role, rows) else role[rules$strata]
  if (!is.null(rules$eligible)) {
    roles[!rules$eligible] <- ineligible_role
  }
  roles[rules$fixed] <- fixed_role
  new_request(n, weights, roles, if (any(seated)) seats[seated] else 0L)
}

# Says where the rows taken leave a stratum out, or miss its share.
inform_strata <- function(indices, census, strata) {
  if (is.null(strata)) {
    return(invisible())
  }
  counts <- stratum_counts(indices, strata)
  quota <- stratum_quotas(length(indices), census)
  worst <- which.max(abs(counts - quota)) # nolint: object_usage_linter. The message uses it.
  absent <- quoted(census$labels[counts == 0L & quota > 0])
  if (strata_fault(counts, census) > 0) {
    inform(c(
      "With whole {.arg groups}, the shares of {.arg strata} are met only roughly.",
      i = "Stratum {.val {quoted(census$labels[worst])}} is furthest off: it is due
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
