# What a result keeps of the rows behind it, so that it can be merged. Its `totals` have:
#   summary     the columns' summary (input-table-summary.R), packed
#   mass        the rows' total weight, in which a row without a weight counts 1
#   bandwidth   the user's own, if any
#   spacing     that of the rows which a merge will take from it: see row_spacing()
# A result that cannot be merged has only `barred`: the arguments that are the reason.

# `rows` are the chosen ones.
table_totals <- function(input, comparison, rows, rules) {
  barred <- c(
    if (!is.null(comparison$target$measure)) "target", given_rules(rules),
    if (is.null(comparison$bound$summary)) "kernel"
  )
  if (length(barred) > 0L) {
    return(list(barred = barred))
  }
  count <- length(input$kept)
  mass <- if (is.null(input$roles$weights)) count else sum(own_weights(input))
  summary <- scale_mass(comparison$bound$summary, mass / if (is.null(input$weights)) count else 1)
  new_totals(summary, mass, input$kernel$bandwidth, row_spacing(comparison$bound, rows))
}

# Before they were made to sum to 1.
own_weights <- function(input) {
  weights <- input$roles$weights
  weights <- if (is_name(weights)) rule_column(weights, "weights", input$table) else weights
  as.double(weights[input$kept])
}

new_totals <- function(summary, mass, bandwidth, spacing) {
  list(summary = pack_summary(summary), mass = mass, bandwidth = bandwidth, spacing = spacing)
}

scale_mass <- function(summary, factor) {
  if (factor == 1) {
    return(summary)
  }
  for (field in c("moments", "core")) {
    masses <- summary[[field]][c("mass", "gap_mass")]
    summary[[field]][names(masses)] <- lapply(masses, `*`, factor)
  }
  for (j in which(lengths(summary$text) > 0L)) {
    summary$text[[j]]$mass <- summary$text[[j]]$mass * factor
  }
  summary
}

# The mean gap, in the user's units, from each of a spread of the `rows` to the nearest that
# differs. A subset's squared MMD changes with the columns' scales about as this does.
row_spacing <- function(bound, rows) {
  rows <- as_rows(rows[spread_rows(length(rows), merge_tuning$spacing_rows)])
  bound$mmd_scale * weighted_mean(.Call(C_nearest_gaps, bound, rows, context()))
}

# A summary whose size does not grow with the rows. It has no ids, no long list of numbers or dates
# that were text, and only each column's two farthest cells, with a core where there are any. What
# many columns share stands once.
pack_summary <- function(summary) {
  summary$ids <- logical(length(summary$names))
  for (j in which(lengths(summary$text) > 0L)) {
    tally <- summary$text[[j]]
    kind <- judge_text(tally, summary$kind[j], summary$names[j], summary$arg)$kind
    long <- length(tally$level) > clamp(sum(tally$rows) / 2, few_levels, 1000)
    if (kind == "id" && length(summary$names) > 1L) {
      summary$ids[j] <- TRUE
      summary$text[j] <- list(NULL)
    } else if (kind %in% quantity_forms && long) {
      summary <- drop_levels(summary, j, kind)
    }
  }
  for (j in which(lengths(summary$cells) > 2L)) {
    values <- vapply(summary$cells[[j]], `[[`, 0, "value")
    summary$cells[[j]] <- summary$cells[[j]][c(which.min(values), which.max(values))]
  }
  summary$remarks <- NULL
  summary$core <- pick_moments(summary$core, lengths(summary$cells) > 0L)
  # These serve only while a table is read.
  summary$moments[c("inner_low", "inner_high", "infinite_row")] <- 0
  shared_once(summary)
}

shared_once <- function(summary) {
  if (length(summary$names) <= 20L) {
    return(summary)
  }
  map_columns(summary, function(values) if (length(unique(values)) == 1L) values[1] else values)
}

# `table` and `weights` are the result's own rows. They stand for the others in a column of ids, so
# that one whose values turn out to repeat becomes a category.
unpack_summary <- function(summary, table, weights) {
  summary <- map_columns(summary, function(values) rep_len(values, length(summary$names)))
  summary$core <- Map(replace, summary$moments, list(lengths(summary$cells) > 0L), summary$core)
  at <- match_columns(table, summary)
  for (j in which(summary$ids & table$kind[at] == "text")) {
    summary$text[[j]] <- tally_levels(table, at[j], weights, FALSE)
  }
  replace(summary, "arg", table$arg)
}

# Applies `f` to all that has a value for each column, but for the names and the core.
map_columns <- function(summary, f) {
  fields <- c(column_fields, "ids")
  summary[fields] <- lapply(summary[fields], f)
  replace(summary, "moments", list(lapply(summary$moments, f)))
}
