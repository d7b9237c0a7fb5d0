# What scaling and coding need to know of a table, in a form that adds up over shards.

# In the order of the C struct `moments`, which says what they mean.
moment_names <- c(
  "mass", "count", "centre", "spread", "low", "high", "inner_low", "inner_high", "holes",
  "gap_mass", "signature", "infinite_row"
)

no_moments <- stats::setNames(vector("list", length(moment_names)), moment_names)

# With more levels than this, a table decides alone that text holds ids or quantities.
many_levels <- 20000L

view_moments <- function(view, weights = NULL) {
  weights <- if (!is.null(weights)) as.double(weights)
  as_moments(.Call(C_view_moments, view, weights, reading_context()))
}

as_moments <- function(moments) {
  fields <- no_moments
  for (i in seq_along(fields)) fields[[i]] <- moments[i, ]
  fields
}

vector_moments <- function(values, weights = NULL) {
  view_moments(list(list(values), 0, list(NULL), length(values)), weights)
}

# As scale() has it, from the root mean square deviation of `count` values.
sample_sd <- function(spread, count) spread * sqrt(count / pmax.int(count - 1, 1))

pick_moments <- function(moments, columns) {
  for (i in seq_along(moments)) moments[[i]] <- moments[[i]][columns]
  moments
}

set_moments <- function(moments, j, values) {
  replace(moments, names(values), Map(replace, moments[names(values)], j, values))
}

table_moments <- function(table, weights = NULL) {
  if (!is.null(weights)) stopifnot(length(weights) == table$rows)
  moments <- if (is.null(table$sparse)) {
    view_moments(column_view(table), weights)
  } else {
    sparse_moments(table$sparse, weights)
  }
  infinite <- which(moments$infinite_row > 0)[1]
  if (!is.na(infinite)) {
    abort(c(
      "{column_of(table$names[infinite], table$arg)} must not be infinite.",
      x = "Row {table$numbers[moments$infinite_row[infinite]]} is infinite.",
      i = "Replace it with a finite value or `NA`, or leave the row out."
    ))
  }
  moments
}

# The fields of a summary that have a value for each column, but for its `moments` and `core`.
column_fields <- c("kind", "step", "units", "text", "cells", "importance", "exact")

# Shards' weights must be on one scale. A table that is `encode_only` adds its levels, range and
# missing values to a summary that it is merged with, but has no weight and decides nothing.
summarise_table <- function(table, weights = NULL, encode_only = FALSE) {
  moments <- table_moments(table, weights)
  described <- c("arg", "names", "named", "kind", "step", "units", "text", "importance", "exact")
  summary <- c(table[described], list(
    rows = as.double(table$rows), moments = moments, core = moments, encode_only = encode_only,
    count = as.double(if (is.null(weights)) table$rows else sum(weights > 0)),
    cells = vector("list", length(table$names)), far = list(), notes = list(),
    sparse = !is.null(table$sparse), stored = as.double(stored_cells(table))
  ))
  summary$kind[moments$holes == table$rows & table$kind != "text"] <- "empty"
  for (j in which(table$kind == "text")) {
    summary$text[[j]] <- tally_levels(table, j, weights, encode_only)
    if (length(summary$text[[j]]$level) > many_levels && !encode_only) {
      summary <- shorten_tally(summary, j)
    }
  }
  if (encode_only) {
    summary$count <- 0
    summary$moments[c("mass", "count", "gap_mass", "signature")] <- list(0 * moments$mass)
  }
  summary
}

# The summary, with the search for values that dwarf their column and the `remarks` on this table's
# own rows. Rows of no weight do no harm.
inspect_table <- function(table, weights = NULL, encode_only = FALSE) {
  summary <- summarise_table(table, weights, encode_only)
  moments <- summary$core
  if (!encode_only) {
    summary <- find_cores(summary, table, weights)
  }
  rounded <- table$exact & pmax.int(-moments$low, moments$high) >= 2^53
  lapply(which(rounded), check_apart, table)
  strays <- stray_rows(table, if (is.null(weights)) moments else table_moments(table))
  strays <- lapply(without_empty(strays), function(rows) {
    table$numbers[if (is.null(weights)) rows else rows[weights[rows] > 0]]
  })
  places <- c(strays, list(rounded = table$names[rounded]))
  c(summary, list(remarks = lapply(without_empty(places), new_remark, table$arg)))
}

# Integers that no double can hold are rounded, but must stay apart.
check_apart <- function(j, table) {
  if (length(unique(cell_values(j, table))) < length(unique(table$data[[j]]))) {
    abort(c(
      "{column_of(table$names[j], table$arg)} holds integers above 2^53 that differ too little.",
      i = "Subtract a constant from them. If they are ids or labels, convert them to text."
    ))
  }
}

# Whether a `width` among numbers of this `size` is no more than the error of a few operations.
# Whole numbers are exact.
is_rounding <- function(width, size) width <= 2^-46 * size & (width < 0.5 | size > 2^53)

is_constant <- function(m) is_rounding(m$high - m$low, pmax.int(abs(m$low), abs(m$high)))

# For each level, `cells` counts all rows, `rows` those that are not only encoded, `count` those of
# them with a positive weight, and `declared` the factors that have it. `other_rows` counts the
# quantities that the levels leave out.
tally_levels <- function(table, j, weights, encode_only) {
  text <- table$text[[j]]
  codes <- table$data[[j]]
  cells <- as.double(tabulate(codes, length(text$level)))
  rows <- cells * !encode_only
  c(text[!names(text) %in% c("value", "place")], list(
    cells = cells, rows = rows, other_rows = 0, id = FALSE, converted = FALSE,
    declared = rep(as.double(text$factor), length(rows)),
    count = if (is.null(weights)) rows else as.double(tabulate(codes[weights > 0], length(rows))),
    mass = if (is.null(weights)) rows else as.vector(rowsum(as.double(weights), codes)),
    signature = if (encode_only) 0 else vector_moments(codes)$signature
  ))
}

level_totals <- c("cells", "rows", "count", "mass", "declared")

# Ids and quantities need no list of levels, which would be as long as the table.
shorten_tally <- function(summary, j) {
  kind <- judge_text(summary$text[[j]], "text", summary$names[j], summary$arg)$kind
  if (kind %in% c("category", "ordered") || (kind == "id" && length(summary$names) == 1L)) {
    return(summary)
  }
  drop_levels(summary, j, kind)
}

drop_levels <- function(summary, j, kind) {
  tally <- summary$text[[j]]
  tally$id <- kind == "id"
  tally$converted <- !tally$id
  dropped <- tally$id | tally$form == kind
  tally$other_rows <- tally$other_rows + sum(tally$rows[dropped])
  per_level <- c("level", "form", level_totals)
  tally[per_level] <- lapply(tally[per_level], `[`, !dropped)
  summary$text[[j]] <- tally
  summary$kind[j] <- if (tally$id) "text" else kind
  summary
}

# The first summary that has rows sets the order and the names of the columns.
merge_summaries <- function(summaries) {
  filled <- summaries[vapply(summaries, `[[`, 0, "rows") > 0]
  if (length(filled) == 0L || (length(summaries) == 1L && all(lengths(filled[[1]]$text) == 0L))) {
    return(summaries[[1]])
  }
  filled <- lapply(filled, function(summary) {
    at <- match_columns(summary, filled[[1]])
    summary[column_fields] <- lapply(summary[column_fields], `[`, at)
    summary[c("moments", "core")] <- lapply(summary[c("moments", "core")], pick_moments, at)
    summary
  })
  textual <- which(Reduce(`|`, lapply(filled, function(summary) lengths(summary$text) > 0L)))
  for (j in textual) {
    order <- unique(unlist(lapply(filled, function(summary) summary$text[[j]]$date_order)))
    if (length(order) == 1L) {
      filled <- lapply(filled, settle_dates, j, order)
    }
  }
  merged <- Reduce(merge_quantities, filled)
  merged$text[textual] <- lapply(textual, merge_tallies, filled)
  merged
}

# Dates such as 01/02/2024 were missing from the moments, until another table showed their `order`.
settle_dates <- function(summary, j, order) {
  tally <- summary$text[[j]]
  parsed <- parse_levels(tally$level, order)
  late <- parsed$form != tally$form
  if (any(late)) {
    added <- vector_moments(parsed$value[late], tally$mass[late])
    added$count <- sum(tally$count[late])
    added[c("holes", "gap_mass")] <- -c(sum(tally$cells[late]), added$mass)
    moments <- merge_moments(pick_moments(summary$moments, j), added)
    summary$moments <- set_moments(summary$moments, j, moments)
    summary$text[[j]]$form <- parsed$form
    summary$step[j] <- text_step(parsed)
  }
  summary
}

merge_quantities <- function(a, b) {
  typed <- a$kind %in% quantity_forms
  clash <- which(typed & b$kind %in% quantity_forms & a$kind != b$kind)[1]
  if (!is.na(clash)) {
    abort_types(a$names[clash], a$kind[clash], b$kind[clash], args = c(a$arg, b$arg))
  }
  taken <- a$kind == "empty" | (!typed & b$kind %in% quantity_forms & !b$encode_only)
  a$kind[taken] <- b$kind[taken]
  a$step[taken] <- b$step[taken]
  a$importance <- if (all(a$importance == 1)) b$importance else a$importance
  a$remarks <- c(a$remarks, b$remarks)
  a$rows <- a$rows + b$rows
  a$sparse <- a$sparse || b$sparse
  a$stored <- a$stored + b$stored
  a$count <- a$count + b$count
  a$moments <- merge_moments(a$moments, b$moments)
  if (!b$encode_only) {
    a$core <- merge_moments(a$core, b$core)
    far <- lengths(b$cells) > 0L
    a$cells[far] <- Map(c, a$cells[far], b$cells[far])
  }
  a
}

# Nothing is squared before it is near 1, and equal centres give exactly that centre.
merge_moments <- function(a, b) {
  merged <- Map(`+`, a, b)
  p <- ifelse(merged$mass > 0, a$mass / merged$mass, 1)
  q <- ifelse(merged$mass > 0, b$mass / merged$mass, 0)
  half_gap <- b$centre / 2 - a$centre / 2
  merged$centre <- ifelse(p >= q, a$centre + 2 * q * half_gap, b$centre - 2 * p * half_gap)
  merged$spread <- hypot(
    hypot(sqrt(p) * a$spread, sqrt(q) * b$spread), 2 * sqrt(p * q) * half_gap
  )
  merged$low <- pmin(a$low, b$low)
  merged$high <- pmax(a$high, b$high)
  merged
}

hypot <- function(a, b) Mod(complex(real = a, imaginary = b))

merge_tallies <- function(j, summaries) {
  tallies <- lapply(summaries, function(summary) {
    if (!is.null(summary$text[[j]])) {
      return(summary$text[[j]])
    }
    holes <- summary$moments$holes[j]
    decides <- !summary$encode_only
    list(
      level = NA_character_, form = "missing", cells = holes, rows = holes * decides, declared = 0,
      count = summary$count - summary$moments$count[j], mass = summary$moments$gap_mass[j],
      other_rows = (summary$rows - holes) * decides,
      other_kind = if (!decides && holes < summary$rows) summary$kind[j]
    )
  })
  field <- function(name, from = tallies) unlist(lapply(from, `[[`, name), use.names = FALSE)
  deciding <- tallies[!field("encode_only", summaries)]
  level <- field("level")
  first <- !duplicated(level)
  group <- match(level, level)
  totals <- sapply(level_totals, function(name) c(rowsum(field(name), group)), simplify = FALSE)
  ranks <- lapply(deciding, `[[`, "ranks")
  c(totals, list(
    level = level[first], form = field("form")[first],
    other_rows = sum(field("other_rows")), signature = sum(field("signature")),
    id = any(field("id")), converted = any(field("converted")),
    factor = any(field("factor")), labelled = any(field("labelled")),
    date_order = unique(field("date_order")),
    ranks = ranks[[which.max(lengths(ranks))]], other_kind = field("other_kind")
  ))
}
