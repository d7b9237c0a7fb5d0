# summary() of a result, and the profile of the table that a result keeps for it.

profile_columns <- 50L
profile_levels <- 5L

# From a summary whose text is settled. `at` is a column's place in the table.
new_profile <- function(summary) {
  kind <- summary$kind[seq_len(min(length(summary$kind), profile_columns))]
  at <- which(kind %in% quantity_forms)
  levels <- lapply(which(kind %in% c("category", "ordered")), function(j) {
    mass <- summary$levels[[j]]$mass
    common <- utils::head(order(-mass), min(profile_levels, sum(mass > 0)))
    list(
      at = rep(j, length(common)), column = rep(summary$names[j], length(common)),
      level = level_labels(summary$levels[[j]])[common], share = mass[common] / sum(mass)
    )
  })
  step <- summary$step[at]
  list(
    numbers = c(
      list(at = at, column = summary$names[at], type = column_types(summary, at), step = step),
      column_statistics(pick_moments(summary$moments, at), step)
    ),
    levels = if (length(levels) > 0L) bind_columns(levels)
  )
}

column_statistics <- function(m, step) {
  step <- ifelse(m$mass > 0, step, NA)
  list(mean = m$centre / step, sd = m$spread / step, missing = m$gap_mass / (m$gap_mass + m$mass))
}

#' @rdname mmd_quantization
#' @export
summary.mmd_quantization <- function(object, ...) {
  object <- upgrade_result(object, quiet = TRUE)
  stages <- object$stages
  before <- c(NA, stages$mmd[-nrow(stages)])
  stages$gain <- ifelse(before > 0, 1 - stages$mmd / before, 0)
  profile <- object$profile
  map <- object$feature_map
  subset <- if (!is.null(profile)) subset_table(object)
  structure(list(
    headline = headline(object), stages = stages,
    numbers = if (length(profile$numbers$at) > 0L) compare_numbers(profile$numbers, subset),
    levels = if (!is.null(profile$levels)) compare_levels(profile$levels, subset, map)
  ), class = "summary.mmd_quantization")
}

# The chosen rows, with the columns of the profile.
subset_table <- function(q) {
  points <- same_choice(q$points, q$columns, "points")
  at <- match(q$feature_map$names, column_names(points))
  table <- read_table(if (length(at) > 0L && !anyNA(at)) take_columns(points, at) else points, "x")
  for (j in intersect(which(table$kind == "text"), which(lengths(q$feature_map$date_order) > 0L))) {
    table$text[[j]]$value <- text_lookup(table$text[[j]], q$feature_map, j)
  }
  # Equal weights are left out, so that shares are exact.
  c(table, list(weights = if (length(unique(q$weights)) > 1L) q$weights))
}

compare_numbers <- function(numbers, subset) {
  moments <- view_moments(column_view(subset, numbers$at), subset$weights)
  own <- column_statistics(moments, numbers$step)
  list2DF(c(
    numbers[c("column", "type", names(own))], stats::setNames(own, paste0("subset_", names(own)))
  ))
}

compare_levels <- function(levels, subset, map) {
  own <- lapply(unique(levels$at), function(j) {
    cells <- subset$text[[j]]$level[subset$data[[j]]] %||% NA
    shown <- levels$level[levels$at == j]
    known <- map$levels[[j]]
    code <- if (is.null(known)) level_key else function(level) level_lookup(level, known)
    at <- factor(rep_len(match(code(cells), code(shown)), subset$rows), seq_along(shown))
    weights <- subset$weights %||% rep(1, subset$rows)
    as.vector(tapply(weights, at, sum, default = 0)) / sum(weights)
  })
  list2DF(c(levels[c("column", "level", "share")], list(subset_share = unlist(own))))
}

#' @rdname mmd_quantization
#' @export
print.summary.mmd_quantization <- function(x, ...) {
  writeLines(x$headline)
  stages <- x$stages
  print_section(list(
    Stage = stages$stage, MMD = format(stages$mmd, digits = 4), gain = percent(stages$gain),
    seconds = sprintf("%.3f", stages$seconds)
  ))
  numbers <- x$numbers
  if (!is.null(numbers)) {
    means <- mapply(format_means, numbers$mean, numbers$subset_mean, numbers$sd, numbers$type)
    sds <- mapply(function(...) format(c(...), digits = 4), numbers$sd, numbers$subset_sd)
    print_section(c(
      list(Column = numbers$column, mean = means[1, ], subset = means[2, ]),
      list(sd = sds[1, ], subset = sds[2, ]),
      if (any(numbers$missing > 0)) {
        list(missing = percent(numbers$missing), subset = percent(numbers$subset_missing))
      }
    ))
  }
  if (!is.null(x$levels)) {
    print_section(list(
      Level = paste0(x$levels$column, ": ", x$levels$level), share = percent(x$levels$share),
      subset = percent(x$levels$subset_share)
    ))
  }
  invisible(x)
}

percent <- function(share) ifelse(is.na(share), "", sprintf("%.1f%%", 100 * share))

# Rounded to about a thousandth of the standard deviation, so that an offset hides no difference.
format_means <- function(table, subset, sd, type) {
  means <- c(table, subset)
  switch(type,
    date = format(.Date(means)),
    time = format(.POSIXct(means, "UTC"), "%Y-%m-%d %H:%M:%S UTC"),
    format(if (isTRUE(sd > 0)) round(means, 3 - floor(log10(sd))) else means, digits = 15)
  )
}

# The first column holds the user's text, and is set to the left.
print_section <- function(columns) {
  columns[[1]] <- encodeString(quoted(columns[[1]]))
  sides <- c("left", rep("right", length(columns) - 1L))
  cells <- Map(function(...) format(c(..1, ..2), justify = ..3), names(columns), columns, sides)
  writeLines(c("", do.call(paste, c(unname(cells), sep = "  "))))
}
