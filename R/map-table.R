# From a summary to the coordinates that stand for a table's columns.

# Coordinate d is (x - centre[d]) / spread[d] of column[d], as src/data/columns.h describes. Its
# `role` says whether x is the column's "value", a "marker" of missing values or the "code" of a
# level. `levels` has, for each ordered or categorical column, every `spelling` with its `code`
# from 0. A feature map is plain data, and encodes any rows with these columns.
new_table_map <- function(summary, scale) {
  inform_remarks(summary$remarks)
  summary <- settle_text(check_filled(summary))
  if (summary$count == 0) {
    abort(c("The weights are all zero.", i = "Give at least one row a positive weight."))
  }
  profile <- new_profile(summary)
  unit <- is_unit(scale)
  summary <- if (unit) summary else settle_far(summary, !isFALSE(scale))
  moments <- summary$moments
  numeric <- summary$kind %in% c(quantity_forms, "ordered")
  varying <- numeric & moments$low < moments$high & (summary$exact | !is_constant(moments))
  coded <- level_counts(summary) > 1L & (varying | summary$kind != "ordered")
  holed <- numeric & moments$holes > 0 & moments$holes < summary$rows
  marked <- holed & !(coded & summary$kind %in% quantity_forms)
  if (unit) {
    # A constant adds to a row's length, and a rank does not.
    varying <- summary$kind %in% quantity_forms & (moments$low < 0 | moments$high > 0)
  }
  axes <- value_axes(summary, canonical_order(varying, moments))
  if (any(marked, coded)) {
    axes <- bind_columns(list(
      axes, marker_axes(summary, canonical_order(marked, moments)),
      code_axes(summary, canonical_order(coded, moments))
    ))
  }
  # An ordered factor's rank and its code each carry half of the column's variance.
  halved <- summary$kind[axes$column] == "ordered" & axes$role != "marker" & !unit
  axes$factor <- summary$importance[axes$column] * sqrt(1 - halved / 2)
  map <- c(
    summary[c("arg", "names", "named", "kind", "step", "units", "levels", "far", "importance")],
    if (unit) unit_axes(axes) else scale_axes(axes, !isFALSE(scale), summary),
    list(date_order = lapply(summary$text, `[[`, "date_order"), profile = profile),
    list(type = "table", scale = scale),
    list(dwarfed = !is.null(summary$notes$far), factor = axes$factor, varies = axes$spread > 0)
  )
  notes <- summary$notes
  # A sparse table is expected to have columns of zeros.
  unused <- summary$sparse & moments$low == 0 & moments$high == 0
  constant <- !(varying | marked | coded | unused | summary$kind == "id")
  notes$constant <- list(columns = which(constant))
  notes$holes <- list(columns = which(holed))
  flat <- unique(axes$column[axes$role != "marker" & axes$spread == 0])
  notes$flat <- list(columns = if (!unit && !isFALSE(scale)) flat)
  inform_notes(notes, summary$names)
  keep_zeros(map, axes, summary)
}

level_counts <- function(summary) lengths(lapply(summary$levels, `[[`, "mass"))

# By their content, so that the order of the table's columns changes no rounding error.
canonical_order <- function(chosen, moments) {
  signature <- moments$signature[chosen]
  if (!anyDuplicated(signature) && !anyNA(signature)) {
    return(which(chosen)[match(sorted_columns(signature), signature)])
  }
  keys <- pick_moments(moments[c("signature", "centre", "spread", "low", "high")], chosen)
  which(chosen)[do.call(order, unname(keys))]
}

# Gives each text column its final kind, levels and moments, and collects what to tell the user.
settle_text <- function(summary) {
  summary$levels <- vector("list", length(summary$names))
  for (j in which(lengths(summary$text) > 0L)) {
    tally <- summary$text[[j]]
    verdict <- judge_text(tally, summary$kind[j], summary$names[j], summary$arg)
    if (verdict$kind == "id" && length(summary$names) == 1L) {
      verdict <- list(kind = "category", note = "only_id", example = tally$level[1])
    }
    if (!is.null(tally$other_kind) && !verdict$kind %in% c(tally$other_kind, "id")) {
      abort_types(summary$names[j], verdict$kind, tally$other_kind)
    }
    summary$kind[j] <- verdict$kind
    for (note in verdict$note) {
      summary <- add_note(summary, note, j, verdict$example)
    }
    if (verdict$kind %in% c("ordered", "category")) {
      summary <- settle_levels(summary, j)
    } else if (verdict$kind %in% quantity_forms) {
      summary$levels[j] <- list(gap_levels(tally, pick_moments(summary$moments, j)))
    }
  }
  summary
}

# Words among numbers have no value, but differ from each other and from NA. Where there are several
# such kinds, a code takes the marker's place: 0 for a value, 1 for NA, and then one for each word.
gap_levels <- function(tally, moments) {
  words <- lapply(tally[c("level", "mass", "cells")], `[`, tally$form == "word")
  code <- level_codes(level_key(words$level), FALSE)
  if (max(code, 0) + (moments$holes > sum(words$cells)) > 1) {
    mass <- c(moments$mass, max(moments$gap_mass - sum(words$mass), 0), rowsum(words$mass, code))
    list(spelling = c(NA, words$level), code = c(1, code + 1), mass = mass)
  }
}

settle_levels <- function(summary, j) {
  tally <- summary$text[[j]]
  key <- level_key(tally$level)
  if (summary$kind[j] == "ordered") {
    spelling <- c(tally$ranks, NA)
    code <- find_levels(tally$level, spelling)
    moments <- vector_moments(replace(code - 1, is.na(key), NA), tally$mass)
    moments[c("holes", "count")] <- c(sum(tally$cells[is.na(key)]), sum(tally$count[!is.na(key)]))
    levels <- list(spelling = spelling, code = seq_along(spelling) - 1)
  } else {
    code <- level_codes(key, tally$declared > 0)
    moments <- list(centre = 0, spread = 0, low = 0, high = 0)
    levels <- list(spelling = replace(tally$level, is.na(key), NA), code = code - 1)
  }
  examples <- list(
    spelling = first_pair(code, !is.na(key)), apart = first_pair(key, !duplicated(code))
  )
  for (topic in names(Filter(length, examples))) {
    summary <- add_note(summary, topic, j, tally$level[examples[[topic]]])
  }
  levels$mass <- numeric(max(levels$code) + 1)
  levels$mass[unique(code)] <- rowsum(tally$mass, code, reorder = FALSE)
  summary$levels[[j]] <- levels
  summary$moments <- set_moments(summary$moments, j, replace(moments, "signature", tally$signature))
  summary
}

# Where the first two equal values are, among those that are `counted`.
first_pair <- function(values, counted) {
  second <- utils::head(which(duplicated(values) & counted), 1L)
  c(match(values[second], values), second)
}

# `radius` is half the distance from the centre to the farthest value, which cannot overflow.
new_axes <- function(column, role, centre, spread, count, fill, radius = 0.5, step = 1) {
  axes <- list(
    column = column, role = role, centre = centre, fill = fill, radius = radius, step = step,
    spread = pmin.int(sample_sd(spread, count), .Machine$double.xmax)
  )
  lapply(axes, rep_len, length(column))
}

value_axes <- function(summary, columns) {
  m <- pick_moments(summary$moments, columns)
  centre <- ifelse(m$mass > 0, m$centre, m$low)
  radius <- pmax.int(m$high / 2 - centre / 2, centre / 2 - m$low / 2, 2^-1074)
  step <- ifelse(summary$kind[columns] %in% c("time", "duration"), summary$step[columns], 1)
  spread <- m$spread * (summary$exact[columns] | !is_rounding(4 * m$spread, abs(centre)))
  new_axes(columns, "value", centre, spread, m$count, centre, radius, step)
}

marker_axes <- function(summary, columns) {
  gap <- summary$moments$gap_mass[columns]
  share <- gap / (gap + summary$moments$mass[columns])
  new_axes(columns, "marker", share, sqrt(share * (1 - share)), summary$count, 1)
}

# The spread is that of a 0/1 column, if there are two levels.
code_axes <- function(summary, columns) {
  levels <- summary$levels[columns]
  spread <- vapply(levels, function(column) {
    share <- column$mass / sum(column$mass)
    sqrt(sum(share * (1 - share)) / 2)
  }, 0)
  fill <- vapply(levels, function(column) level_lookup(NA, column), 0)
  new_axes(columns, "code", 0, spread, summary$count, fill)
}

# A level that the feature map has not met differs from all that it has.
level_lookup <- function(level, levels) {
  code <- levels$code[find_levels(level, levels$spelling)]
  replace(code, is.na(code), length(levels$mass))
}

# Each axis is multiplied by its `factor`. Unscaled, all have a power of two as their `divisor`.
scale_axes <- function(axes, scale, summary) {
  divisor <- 1
  size <- axes$radius / axes$step
  if (scale) {
    # An axis with no spread keeps its own units, unless their squares would be out of range.
    own <- ifelse(abs(log10(size)) < 15, axes$step, axes$radius)
    spread <- ifelse(axes$spread > 0, axes$spread, own)
    far <- axes$column[axes$radius / spread > 1e100]
    if (length(far) > 0L) {
      abort(c(
        "Column {.var {summary$names[far[1]]}} has a value over 1e100 standard deviations away.",
        i = "Check its units, or use `scale = FALSE`."
      ))
    }
  } else {
    divisor <- if (length(size) > 0L) 2^min(floor(log2(max(size))) + 1, 1023) else 1
    spread <- divisor * axes$step
  }
  spread <- pmin.int(spread / axes$factor, .Machine$double.xmax)
  coded <- axes$role == "code"
  list(
    column = axes$column, role = axes$role, centre = as.double(axes$centre),
    fill = as.double(axes$fill), spread = as.double(replace(spread, coded, 1)),
    mismatch = 1 / spread[coded]^2, divisor = divisor
  )
}
