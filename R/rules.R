# Fixed rows, eligibility and strata, as requests to the engine.

# A function that picks n rows under the rules, and returns what run_engine() does. Its calls share
# the work that does not depend on n.
new_picker <- function(space, weights, rules, method, effort, control) {
  census <- take_census(space$rows, weights, rules)
  embedded <- NULL
  run <- function(request, host, scored) {
    if (scored && make_plan(space, request, method, effort, control)$direct) {
      started <- seconds_now()
      embedded <<- embedded %||% embed_request(request, space, host_part(host, 0, 0.3))
      request[c("embedding", "energy")] <- embedded[c("embedding", "energy")]
      waited <- seconds_now() - started
      found <- run_engine(space, request, method, effort, control, host_part(host, 0.3, 1))
      found$stages$seconds[1] <- found$stages$seconds[1] + waited
      return(found)
    }
    run_engine(space, request, method, effort, control, host, scored = scored)
  }
  function(n, host, scored = TRUE) {
    options <- seat_options(space, seat_bounds(n, census), rules, control)
    tries <- lapply(options, function(counts) {
      request <- seat_request(n, counts - census$fixed, space$rows, weights, rules)
      run(request, host, scored || length(options) > 1L)
    })
    tries[[if (length(tries) > 1L) which.min(vapply(tries, `[[`, 0, "mmd")) else 1L]]
  }
}

# For each stratum: its `share` of the target, its `fixed` rows, and the rows `available` to it.
take_census <- function(rows, weights, rules) {
  strata <- rules$strata
  if (is.null(strata)) {
    available <- if (is.null(rules$eligible)) rows else sum(rules$eligible)
    return(list(share = 1, fixed = length(rules$fixed), available = available, rows = rows))
  }
  sizes <- tabulate(strata)
  list(
    share = if (is.null(weights)) sizes / rows else as.vector(rowsum(weights, strata)),
    fixed = tabulate(strata[rules$fixed], length(sizes)),
    available = if (is.null(rules$eligible)) sizes else tabulate(strata[rules$eligible], length(sizes)),
    rows = sizes, labels = attr(strata, "labels")
  )
}

# Rounding error must not turn a whole quota into a choice between two counts.
stratum_quotas <- function(n, census) {
  quota <- n * census$share
  ifelse(abs(quota - round(quota)) < 1e-7, round(quota), quota)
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
    abort_stratum(if (census$rows[short] < quota[short]) "weights" else "eligible", short, n, census)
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
seat_options <- function(space, bounds, rules, control) {
  open <- which(bounds$high > bounds$low)
  spare <- bounds$n - sum(bounds$low)
  remainder <- (bounds$quota - bounds$low)[open]
  raised <- if (spare == 0 || spare == length(open)) {
    list(seq_len(spare))
  } else if (space$rows <= 32L && choose(length(open), spare) <= 20) {
    utils::combn(length(open), spare, simplify = FALSE)
  } else if (length(open) <= 16L) {
    list(order(-remainder)[seq_len(spare)])
  } else {
    shuffled <- sample.int(space$rows)
    delegates <- sub_space(space, shuffled[match(open, rules$strata[shuffled])])
    request <- new_request(spare, remainder / sum(remainder))
    run_engine(delegates, request, "prox", 0, control, silent_host(control), scored = FALSE)
  }
  lapply(unname(raised), function(up) bounds$low + tabulate(open[up], length(bounds$low)))
}

silent_host <- function(control) list(threads = control$threads)

seat_request <- function(n, seats, rows, weights, rules) {
  if (length(rules$fixed) == 0L && is.null(rules$eligible) && length(seats) == 1L) {
    return(new_request(n, weights))
  }
  seated <- seats > 0
  role <- ifelse(seated, cumsum(seated) - 1L, bystander_role)
  roles <- if (is.null(rules$strata)) rep(role, rows) else role[rules$strata]
  if (!is.null(rules$eligible)) {
    roles[!rules$eligible] <- bystander_role
  }
  roles[rules$fixed] <- fixed_role
  new_request(n, weights, roles, if (any(seated)) seats[seated] else 0L)
}

# The same kernel on some of the rows.
sub_space <- function(space, rows) {
  part <- space
  part$rows <- length(rows)
  if (!is.null(space$values)) {
    part$values <- space$values[, rows, drop = FALSE]
  } else {
    part$stored <- NULL
    part$callback <- function(a, b) space_gram(space, rows[a], rows[b])
  }
  part
}

# Says where the rows taken leave a stratum out, or miss its share.
inform_strata <- function(indices, rows, weights, rules) {
  if (is.null(rules$strata)) {
    return(invisible())
  }
  census <- take_census(rows, weights, rules["strata"])
  counts <- tabulate(rules$strata[indices], length(census$share))
  quota <- stratum_quotas(length(indices), census)
  worst <- which.max(abs(counts - quota))
  absent <- quoted(census$labels[counts == 0L & quota > 0])
  if (abs(counts - quota)[worst] >= 1) {
    inform(c(
      "With whole {.arg groups}, the shares of {.arg strata} are met only roughly.",
      i = "Stratum {.val {quoted(census$labels[worst])}} is furthest off: it is due
           {plain_number(round(quota[worst], 1))} of {length(indices)} rows, and has {counts[worst]}."
    ))
  } else if (length(absent) > 0L) {
    inform(c(
      "{length(absent)} {?stratum is/strata are} too rare for a place among {length(indices)} rows.",
      i = "Left out: {.val {utils::head(absent, 5)}}{if (length(absent) > 5L) ', and more'}."
    ))
  }
}
