# summary() of a result, and the profile of the table that a result keeps for it.

profile_columns <- 50L
profile_levels <- 5L

profile_table <- function(x, weights) {
  x <- first_columns(x)
  if (is.data.frame(x)) {
    # Text that looks like ids is slow to read a second time, and has no level worth showing.
    x[vapply(x, starts_distinct, NA)] <- list(NA)
  }
  new_profile(summarise_table(read_table(x, "x"), weights))
}

starts_distinct <- function(column) {
  is.character(column) && length(column) > many_levels && !anyDuplicated(column[seq_len(1000L)])
}

first_columns <- function(x) {
  kept <- seq_len(min(NCOL(x), profile_columns))
  if (is.data.frame(x)) {
    return(structure(unclass(x)[kept], class = "data.frame", row.names = c(NA, -nrow(x))))
  }
  if (NCOL(x) > profile_columns) x[, kept, drop = FALSE] else x
}

# `at` is a column's place in the table.
new_profile <- function(summary) {
  kind <- utils::head(settle_text(summary)$kind, profile_columns)
  at <- which(kind %in% quantity_forms)
  type <- ifelse(kind[at] == "time", ifelse(summary$step[at] == 1, "time", "date"), "number")
  levels <- lapply(which(kind %in% c("category", "ordered")), function(j) {
    shares <- level_shares(summary, j)
    common <- utils::head(order(-shares$share), profile_levels)
    list(
      at = rep(j, length(common)), column = rep(summary$names[j], length(common)),
      level = shares$level[common], share = shares$share[common]
    )
  })
  list(
    numbers = c(
      list(at = at, column = summary$names[at], type = type, step = summary$step[at]),
      column_statistics(summary, at, summary$step[at])
    ),
    levels = if (length(levels) > 0L) bind_columns(levels)
  )
}

column_statistics <- function(summary, at, step) {
  m <- lapply(summary$moments, `[`, at)
  step[m$mass == 0] <- NA
  list(mean = m$centre / step, sd = m$spread / step, missing = m$gap_mass / (m$gap_mass + m$mass))
}

# Each level has its first spelling.
level_shares <- function(summary, j) {
  tally <- summary$text[[j]] %||% list(level = NA_character_, mass = 1)
  key <- level_key(tally$level)
  list(
    level = tally$level[!duplicated(key)],
    share = as.vector(rowsum(tally$mass, match(key, key))) / sum(tally$mass)
  )
}

#' @rdname mmd_quantization
#' @export
summary.mmd_quantization <- function(object, ...) {
  stages <- object$stages
  before <- c(NA, stages$mmd[-nrow(stages)])
  stages$gain <- ifelse(before > 0, 1 - stages$mmd / before, 0)
  profile <- object$profile
  subset <- if (!is.null(profile)) {
    summarise_table(read_table(first_columns(object$points), "points"))
  }
  structure(list(
    headline = headline(object), stages = stages,
    numbers = if (length(profile$numbers$at) > 0L) compare_numbers(profile$numbers, subset),
    levels = if (!is.null(profile$levels)) compare_levels(profile$levels, subset)
  ), class = "summary.mmd_quantization")
}

compare_numbers <- function(numbers, subset) {
  own <- column_statistics(subset, numbers$at, numbers$step)
  list2DF(c(
    numbers[c("column", "type", names(own))], stats::setNames(own, paste0("subset_", names(own)))
  ))
}

compare_levels <- function(levels, subset) {
  own <- lapply(unique(levels$at), function(j) {
    shares <- level_shares(subset, j)
    found <- match(level_key(levels$level[levels$at == j]), level_key(shares$level), 0L)
    c(0, shares$share)[found + 1L]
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
