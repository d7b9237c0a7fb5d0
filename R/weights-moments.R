# Exact moments, as linear constraints on the weights: each is a value for each candidate, whose
# weighted mean must be 0.

most_moments <- 1000L

# NULL if there is none. `values` has a row for each constraint, and a column for each of the `rows`
# that may get a weight, which are at least `least`. Each constraint has the `column` that it comes
# from, `what` it matches there, and the error in it that counts as `met`.
moment_constraints <- function(input, comparison, moments, least) {
  target <- comparison$target_table
  if (is_stored(target$x, input$kernel) || !is_tabular(input$x)) {
    abort(c(
      "{.arg moments} needs the columns of a table.",
      i = "Leave it out with distances, a Gram matrix or a list of objects."
    ))
  }
  tables <- read_tables(list(x = input$x, target = target$x), input$law)
  map <- suppressMessages(learn_table_map(tables, target$weights, FALSE, input$law))
  used <- sort(unique(map$column))
  rows <- length(input$kept)
  levels <- lengths(lapply(map$levels[used], `[[`, "mass"))
  check_moment_count(sum(ifelse(map$kind[used] %in% quantity_forms, moments, levels)), rows)
  offered <- plain_columns(input$x, map, used)
  wanted <- target_columns(target, input$law, map, used)
  found <- unlist(recursive = FALSE, unname(Map(function(x, target, name) {
    lapply(column_moments(x, target$values, target$weights, moments), c, list(column = name))
  }, offered, wanted, map$names[used])))
  near <- which(!Reduce(`|`, lapply(found, is_far), logical(rows)))
  near <- if (length(near) >= least) near else seq_len(rows)
  found <- lapply(found, function(moment) replace(moment, "values", list(moment$values[near])))
  found <- Filter(function(moment) any(moment$values != 0), found)
  found <- lapply(lapply(found, check_in_reach), standard_moment)
  if (length(found) > 0L) {
    fields <- bind_columns(lapply(found, `[`, c("column", "what", "met")))
    c(fields, list(rows = near, values = do.call(rbind, lapply(found, `[[`, "values"))))
  }
}

# As convex_weights(), for what embed_candidates() and moment_constraints() return.
moment_weights <- function(candidates, constraints, cap, ess, control) {
  rows <- constraints$rows
  target <- target_at(candidates$target, rows)
  bound <- bound_rows(candidates$bound, rows)
  found <- convex_weights(bound, target, cap, ess, control, moments = constraints$values)
  check_moments_met(constraints, found, c("cap", "ess")[c(cap < 1, ess > 1)])
  replace(found, "weights", list(replace(numeric(candidates$bound$rows), rows, found$weights)))
}

# A row this far beyond the target, such as one with a fill value, could meet a moment with a weight
# too small to mean anything.
is_far <- function(moment) {
  sizes <- abs(moment$values)
  moment$reach > 0 & sizes > 1000 * max(moment$reach, stats::median(sizes))
}

check_moment_count <- function(count, rows) {
  if (count > most_moments || as.double(count) * rows > dense_cells) {
    abort(c(
      "{.arg moments} can match at most {plain_number(most_moments)} means, variances and shares,
       and at most 2^25 over the number of rows.",
      x = "There are {plain_number(count)}, on {plain_number(rows)} rows.",
      i = "Choose fewer columns with {.arg cols}, or merge rare levels."
    ), "size")
  }
}

# Each column of the target as `values` with `weights`. Where a law's margins are known, they are
# the nodes of a quadrature rule, which has none of its sample's error.
target_columns <- function(target, law, map, used) {
  if (is.null(law) || !is.null(law$constraint) || law$kind %in% c("sampler", "mixture")) {
    return(lapply(plain_columns(target$x, map, used), function(values) {
      list(values = values, weights = target$weights)
    }))
  }
  lapply(used, function(j) {
    rule <- margin_rule(law, match(map$names[j], law$names))
    table <- take_rows(target$x, rep(1L, length(rule$values)))
    table[[map$names[j]]] <- rule$values
    replace(rule, "values", plain_columns(table, map, j))
  })
}

margin_rule <- function(law, j) {
  margin <- law$margins[[j]]
  if (is.function(margin)) {
    # The trapezoid rule in normal scores. Its error comes from any steps, and from beyond the ends.
    z <- seq(-8, 8, length.out = 2^16)
    values <- margin_values(margin, law$names[j], stats::pnorm(z))
    return(list(values = values, weights = proportions(stats::dnorm(z))))
  }
  list(values = switch(law$kind,
    normal = law$mean[j] + c(-1, 1) * law$spread[j],
    uniform = law$lower[j] + (0.5 + c(-1, 1) / sqrt(12)) * box_widths(law)[j],
    marginals = margin
  ))
}

# The constraints of one column, each with the `spread` and the `reach` of its values in the target.
# A missing value is a level of its own, and a mean or a variance is that of the other values.
column_moments <- function(x, target, weights, moments) {
  weights <- weights %||% rep(1 / length(target), length(target))
  target <- target[weights > 0]
  weights <- weights[weights > 0]
  moment <- function(what, of) {
    wanted <- of(target)
    known <- !is.na(wanted)
    centre <- stats::weighted.mean(wanted[known] - wanted[known][1], weights[known]) +
      wanted[known][1]
    values <- of(x) - centre
    gaps <- abs(wanted[known] - centre)
    list(
      what = what, values = replace(values, is.na(values), 0), centre = centre,
      spread = sqrt(sum(weights[known] * gaps^2)), reach = max(gaps, 0)
    )
  }
  found <- if (anyNA(x) || anyNA(target)) list(moment("share of missing values", is.na))
  if (is.factor(x)) {
    return(c(found, lapply(union(levels(x), levels(target)), function(level) {
      moment(paste("share of", encodeString(level, quote = '"')), function(v) v %in% level)
    })))
  }
  size <- power_of_two(max(abs(as.double(target)), 2^-1000, na.rm = TRUE) / 2)
  scaled <- function(values) clamp(as.double(values) / size, -1e100, 1e100)
  mean <- moment("mean", scaled)
  square <- function(values) (scaled(values) - mean$centre)^2
  # Two values leave the variance no freedom.
  varies <- moments == 2L && length(unique(stats::na.omit(c(scaled(x), scaled(target))))) > 2L
  c(found, list(mean), if (varies) list(moment("variance", square)))
}

check_in_reach <- function(moment) {
  nearest <- max(min(moment$values), -max(moment$values))
  if (nearest > 1e-9 * moment$spread) {
    abort(c(
      "No weights give column {.var {moment$column}} the target's {moment$what}.",
      x = "The rows of {.arg x} can only give {if (moment$values[1] > 0) 'more' else 'less'}.",
      i = "Add rows, narrow the target, or leave the column out with {.arg cols}."
    ), "moments")
  }
  moment
}

# In units of the target's spread, unless far rows would then cost the solver its digits.
standard_moment <- function(moment) {
  sizes <- abs(moment$values)
  unit <- max(moment$spread, stats::median(sizes))
  unit <- if (unit > 0) unit else min(sizes[sizes > 0])
  divisor <- max(unit, max(sizes) / 300)
  replace(moment, c("values", "met"), list(moment$values / divisor, 1e-6 * unit / divisor))
}

# The columns to blame are those that stay furthest off when all come as near as they can.
check_moments_met <- function(constraints, found, limits) {
  errors <- abs(c(constraints$values %*% found$weights))
  missed <- errors > constraints$met
  if (!any(missed)) {
    return(invisible())
  }
  worst <- order(-errors * missed)
  worst <- worst[missed[worst] & errors[worst] >= errors[worst[1]] / 3]
  columns <- utils::head(unique(constraints$column[worst]), 5L)
  proved <- !isFALSE(found$infeasible)
  abort(c(
    paste(
      if (proved) "No weights meet" else "The solver found no weights that meet",
      "all the moments at once.",
      if (length(columns) > 1L) "Columns" else "Column", "{.var {columns}} stay{?s/} furthest off."
    ),
    x = "The worst is the {constraints$what[worst[1]]} in {.var {columns[1]}}.",
    i = if (length(limits) > 0L) "Loosen {.arg {limits}}.",
    i = "Lower {.arg moments}, or leave a column out with {.arg cols}.",
    i = if (!proved) "Or raise {.arg max_iter} in {.fn mmd_control}."
  ), "moments")
}
