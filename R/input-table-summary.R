# What scaling and coding need to know of a table, in a form that adds up over shards.

# In the order of the C struct `moments`, which says what they mean.
moment_names <- c(
  "mass", "count", "centre", "spread", "low", "high", "holes", "gap_mass", "signature",
  "infinite_row"
)

# With more levels than this, a table decides alone that text holds ids or quantities.
many_levels <- 20000L

view_moments <- function(view, weights = NULL) {
  moments <- .Call(C_view_moments, view, if (!is.null(weights)) as.double(weights))
  stats::setNames(lapply(seq_along(moment_names), function(i) moments[i, ]), moment_names)
}

# Shards' weights must be on one scale. A `guest` is only to be encoded: it adds its levels, range
# and holes to a summary that it is merged with, but neither weight nor a say in the rules.
summarise_table <- function(table, weights = NULL, guest = FALSE) {
  stopifnot(is.null(weights) || length(weights) == table$rows)
  moments <- view_moments(column_view(table), weights)
  infinite <- which(moments$infinite_row > 0)[1]
  if (!is.na(infinite)) {
    abort(c(
      "{column_of(table$names[infinite], table$arg)} must not be infinite.",
      x = "Row {as.integer(moments$infinite_row[infinite])} is infinite.",
      i = "Replace it with a finite value or `NA`, or leave the row out."
    ))
  }
  summary <- c(table[c("arg", "names", "named", "kind", "step", "text")], list(
    rows = as.double(table$rows), moments = moments,
    count = as.double(if (is.null(weights)) table$rows else sum(weights > 0)),
    remarks = table_remarks(table, moments, weights)
  ))
  summary$kind[moments$holes == table$rows & table$kind != "text"] <- "empty"
  for (j in which(table$kind == "text")) {
    summary$text[[j]] <- tally_levels(table, j, weights, guest)
    if (length(summary$text[[j]]$level) > many_levels && !guest) {
      summary <- shorten_tally(summary, j)
    }
  }
  if (guest) {
    summary$count <- 0
    summary$moments[c("mass", "count", "gap_mass", "signature")] <- list(0 * moments$mass)
  }
  c(summary, list(guest = guest))
}

# What concerns one table, and not a column of all that are merged. Rows of no weight do no harm.
table_remarks <- function(table, moments, weights) {
  rounded <- pmax(-moments$low, moments$high) >= 2^53
  rounded[rounded] <- vapply(table$data[rounded], inherits, NA, "integer64")
  strays <- stray_rows(table, if (is.null(weights)) moments else view_moments(column_view(table)))
  if (!is.null(weights)) {
    strays <- lapply(strays, function(rows) rows[weights[rows] > 0])
  }
  places <- Filter(length, c(lapply(strays, as.character), list(rounded = table$names[rounded])))
  lapply(places, function(at) list(arg = table$arg, at = utils::head(at, 5L), count = length(at)))
}

# For each level, `cells` counts all rows, `rows` those that are no guest's, and `count` those of
# them with a positive weight. `other_rows` counts the quantities that the levels leave out.
tally_levels <- function(table, j, weights, guest) {
  text <- table$text[[j]]
  codes <- table$data[[j]]
  cells <- as.double(tabulate(codes, length(text$level)))
  rows <- cells * !guest
  c(text[names(text) != "value"], list(
    cells = cells, rows = rows, other_rows = 0, id = FALSE, converted = FALSE,
    count = if (is.null(weights)) rows else as.double(tabulate(codes[weights > 0], length(rows))),
    mass = if (is.null(weights)) rows else as.vector(rowsum(as.double(weights), codes)),
    signature = if (guest) 0 else view_moments(column_view(table, j, list(NULL)))$signature
  ))
}

level_totals <- c("cells", "rows", "count", "mass")

# Ids and quantities need no list of levels, which would be as long as the table.
shorten_tally <- function(summary, j) {
  tally <- summary$text[[j]]
  kind <- judge_text(tally, "text", summary$names[j], summary$arg)$kind
  if (kind %in% c("category", "ordered") || (kind == "id" && length(summary$names) == 1L)) {
    return(summary)
  }
  tally$id <- kind == "id"
  tally$converted <- !tally$id
  dropped <- tally$id | tally$form == kind
  tally$other_rows <- sum(tally$rows[dropped])
  per_level <- c("level", "form", level_totals)
  tally[per_level] <- lapply(tally[per_level], `[`, !dropped)
  summary$text[[j]] <- tally
  summary$kind[j] <- if (tally$id) "text" else kind
  summary
}

# The first summary that has rows sets the order and the names of the columns.
merge_summaries <- function(summaries) {
  filled <- Filter(function(summary) summary$rows > 0, summaries)
  if (length(filled) == 0L) {
    return(summaries[[1]])
  }
  filled <- lapply(filled, function(summary) {
    at <- match_columns(summary, filled[[1]])
    summary[c("kind", "step", "text")] <- lapply(summary[c("kind", "step", "text")], `[`, at)
    summary$moments <- lapply(summary$moments, `[`, at)
    summary
  })
  merged <- Reduce(merge_quantities, filled)
  textual <- Reduce(`|`, lapply(filled, function(summary) lengths(summary$text) > 0L))
  merged$text[textual] <- lapply(which(textual), merge_tallies, filled)
  merged
}

merge_quantities <- function(a, b) {
  typed <- a$kind %in% quantity_forms
  clash <- which(typed & b$kind %in% quantity_forms & a$kind != b$kind)[1]
  if (!is.na(clash)) {
    abort_types(a$names[clash], a$kind[clash], b$kind[clash], args = c(a$arg, b$arg))
  }
  taken <- a$kind == "empty" | (!typed & b$kind %in% quantity_forms & !b$guest)
  a$kind[taken] <- b$kind[taken]
  a$step[taken] <- b$step[taken]
  a$remarks <- c(a$remarks, b$remarks)
  a$rows <- a$rows + b$rows
  a$count <- a$count + b$count
  a$moments <- merge_moments(a$moments, b$moments)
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
    list(
      level = NA_character_, form = "missing", cells = holes, rows = holes * !summary$guest,
      count = summary$count - summary$moments$count[j],
      mass = summary$moments$gap_mass[j], other_rows = (summary$rows - holes) * !summary$guest,
      guest_kind = if (summary$guest && holes < summary$rows) summary$kind[j]
    )
  })
  field <- function(name, from = tallies) unlist(lapply(from, `[[`, name), use.names = FALSE)
  hosts <- tallies[!field("guest", summaries)]
  level <- field("level")
  first <- !duplicated(level)
  group <- match(level, level)
  totals <- sapply(level_totals, function(name) c(rowsum(field(name), group)), simplify = FALSE)
  ranks <- lapply(hosts, `[[`, "ranks")
  c(totals, list(
    level = level[first], form = field("form")[first],
    other_rows = sum(field("other_rows")), signature = sum(field("signature")),
    id = any(field("id")), converted = any(field("converted")),
    factor = any(field("factor", hosts)),
    ranks = ranks[[which.max(lengths(ranks))]], guest_kind = field("guest_kind")
  ))
}
