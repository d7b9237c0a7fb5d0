# From a summary to the coordinates that stand for a table's columns.

# Coordinate d is (x - centre[d]) / spread[d] of column[d], as src/data/columns.h describes. `keys` has,
# for each ordered or categorical column, the levels that x = 0, 1, 2... stand for.
table_recipe <- function(summary, scale) {
  inform_remarks(summary$remarks)
  summary <- settle_text(check_filled(summary))
  if (summary$count == 0) {
    abort(c("The weights are all zero.", i = "Give at least one row a positive weight."))
  }
  moments <- summary$moments
  numeric <- summary$kind %in% c(quantity_forms, "ordered")
  varying <- numeric & moments$low < moments$high
  marked <- numeric & moments$holes > 0 & moments$holes < summary$rows
  coded <- summary$kind == "category" & lengths(summary$keys) > 1L

  columns <- lapply(list(varying, marked, coded), canonical_order, moments)
  axes <- bind_columns(list(
    value_axes(summary, columns[[1]]), marker_axes(summary, columns[[2]]),
    category_axes(summary, columns[[3]])
  ))
  recipe <- c(
    summary[c("arg", "names", "named", "kind", "keys")], scale_axes(axes, scale, summary),
    list(scale = scale)
  )
  notes <- summary$notes
  notes$constant <- list(columns = which(!(varying | marked | coded | summary$kind == "id")))
  notes$holes <- list(columns = which(marked))
  notes$flat <- list(columns = if (scale) axes$column[axes$role != "marker" & axes$spread == 0])
  inform_notes(notes, summary$names)
  recipe
}

canonical_order <- function(chosen, moments) {
  columns <- which(chosen)
  if (length(columns) < 2L) {
    return(columns)
  }
  keys <- moments[c("signature", "centre", "spread", "low", "high")]
  columns[do.call(order, lapply(unname(keys), `[`, columns))]
}

# Gives each text column its final kind, keys and moments, and collects what to tell the user.
settle_text <- function(summary) {
  summary$keys <- vector("list", length(summary$names))
  summary$notes <- list()
  for (j in which(lengths(summary$text) > 0L)) {
    tally <- summary$text[[j]]
    verdict <- judge_text(tally, summary$kind[j], summary$names[j], summary$arg)
    if (verdict$kind == "id" && length(summary$names) == 1L) {
      verdict <- list(kind = "category", note = "only_id", example = tally$level[1])
    }
    if (!is.null(tally$guest_kind) && !verdict$kind %in% c(tally$guest_kind, "id")) {
      abort_types(summary$names[j], verdict$kind, tally$guest_kind)
    }
    summary$kind[j] <- verdict$kind
    for (note in c(verdict$note, if (verdict$kind == "id") "id")) {
      summary$notes <- add_note(summary$notes, note, j, verdict$example)
    }
    if (verdict$kind %in% c("ordered", "category")) {
      summary <- settle_levels(summary, j)
    }
  }
  summary
}

settle_levels <- function(summary, j) {
  tally <- summary$text[[j]]
  key <- level_key(tally$level)
  variant <- which(duplicated(key) & !is.na(key))[1]
  if (!is.na(variant)) {
    spellings <- tally$level[c(match(key[variant], key), variant)]
    summary$notes <- add_note(summary$notes, "spelling", j, spellings)
  }
  if (summary$kind[j] == "ordered") {
    keys <- setdiff(level_key(tally$ranks), NA)
    ranks <- list(list(match(key, keys) - 1), 0, list(NULL), length(key))
    moments <- view_moments(ranks, tally$mass)
    moments$holes <- sum(tally$cells[is.na(key)])
    moments$count <- sum(tally$count[!is.na(key)])
  } else {
    keys <- unique(key)
    alike <- tally$level[match(look_alikes(keys), key)]
    if (length(alike) > 0L) {
      summary$notes <- add_note(summary$notes, "alike", j, alike)
    }
    share <- as.vector(rowsum(tally$mass, match(key, keys))) / sum(tally$mass)
    # The spread of a 0/1 column, if there are two levels.
    moments <- list(centre = 0, spread = sqrt(sum(share * (1 - share)) / 2), low = 0, high = 0)
  }
  moments$signature <- tally$signature
  for (name in names(moments)) {
    summary$moments[[name]][j] <- moments[[name]]
  }
  summary$keys[[j]] <- keys
  summary
}

# `reach` is half the distance from the centre to the farthest value, which cannot overflow.
new_axes <- function(column, role, centre, spread, count, fill, reach = 0.5, step = 1) {
  axes <- list(
    column = column, role = role, centre = centre, fill = fill, reach = reach, step = step,
    spread = pmin(spread * sqrt(count / pmax(count - 1, 1)), .Machine$double.xmax)
  )
  lapply(axes, rep_len, length(column))
}

value_axes <- function(summary, columns) {
  m <- lapply(summary$moments, `[`, columns)
  centre <- ifelse(m$mass > 0, m$centre, m$low)
  reach <- pmax(m$high / 2 - centre / 2, centre / 2 - m$low / 2, 2^-1074)
  step <- ifelse(summary$kind[columns] %in% c("time", "duration"), summary$step[columns], 1)
  new_axes(columns, "value", centre, m$spread, m$count, centre, reach, step)
}

marker_axes <- function(summary, columns) {
  gap <- summary$moments$gap_mass[columns]
  share <- gap / (gap + summary$moments$mass[columns])
  new_axes(columns, "marker", share, sqrt(share * (1 - share)), summary$count, 1)
}

category_axes <- function(summary, columns) {
  missing_code <- vapply(summary$keys[columns], function(keys) match(NA, keys, 0L) - 1, 0)
  new_axes(columns, "code", 0, summary$moments$spread[columns], summary$count, missing_code)
}

scale_axes <- function(axes, scale, summary) {
  unit <- 1
  size <- axes$reach / axes$step
  if (scale) {
    # An axis with no spread keeps its own units, unless their squares would be out of range.
    own <- ifelse(abs(log10(size)) < 15, axes$step, axes$reach)
    spread <- ifelse(axes$spread > 0, axes$spread, own)
    far <- axes$column[axes$reach / spread > 1e100]
    if (length(far) > 0L) {
      abort(c(
        "Column {.var {summary$names[far[1]]}} has a value over 1e100 standard deviations away.",
        i = "Check its units, or use `scale = FALSE`."
      ))
    }
  } else {
    unit <- if (length(size) > 0L) 2^min(floor(log2(max(size))) + 1, 1023) else 1
    spread <- unit * axes$step
  }
  coded <- axes$role == "code"
  marker <- axes$role == "marker"
  list(
    column = axes$column, centre = as.double(axes$centre), fill = as.double(axes$fill),
    spread = as.double(replace(spread, coded, 1)), marker = marker,
    mismatch = 1 / spread[coded]^2, unit = unit,
    labels = paste0(summary$names[axes$column], ifelse(marker, " (missing)", ""))
  )
}
