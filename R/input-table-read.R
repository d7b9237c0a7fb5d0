# Users' tables as flat lists of columns, and rows taken back out of them.

# Column j is the `rows` values of data[[j]] after the first[j]th, so a matrix is never copied.
# Its kind is "number", "time" or "duration" (both in seconds, of which `step` make one of the
# user's units), or "text" (integer codes of the levels in text[[j]]). A table may be empty, as
# a shard may be: check_filled() refuses it where it may not. `numbers` are those of its rows in
# the user's table: see read_input().
read_table <- function(x, arg) {
  x <- plain_matrix(check_tabular(x, arg), arg)
  rows <- NROW(x)
  importance <- attr(x, "mmdquant_importance") %||% 1
  table <- if (is_sparse(x)) read_sparse(x) else read_columns(x, NULL, rows, arg, importance)
  table$importance[] <- if (is.data.frame(x)) table$importance else importance
  names <- as_utf8(table$names)
  blank <- is.na(names) | !nzchar(names)
  if (any(blank)) names[blank] <- paste0("V", which(blank))
  table$names <- make.unique(names)
  numbers <- attr(x, "mmdquant_rows") %||% seq_len(rows)
  c(table, list(named = !all(blank), rows = rows, numbers = numbers, arg = arg))
}

check_tabular <- function(x, arg) {
  if (!is_tabular(x)) {
    abort(c(
      "{.arg {arg}} must be a vector, a matrix or a data frame.",
      x = "It is {describe(x)}.", i = "Convert it with {.fn as.data.frame}."
    ))
  }
  x
}

# The proxy package gives distances a dim().
has_columns <- function(x) !inherits(x, "dist") && length(dim(x)) == 2L

column_names <- function(x) if (has_columns(x)) colnames(x)

is_tabular <- function(x) {
  is.null(x) || is.data.frame(x) || inherits(x, c("POSIXlt", "sfc")) || is_matrix_class(x) ||
    (is.atomic(x) && !inherits(x, "dist") && length(dim(x)) <= 2L)
}

check_filled <- function(table, arg = table$arg) {
  if (table$rows == 0 || length(table$names) == 0L) {
    abort(c(
      "{.arg {arg}} must have at least one row and one column.",
      x = "It has no {if (table$rows == 0) 'rows' else 'columns'}."
    ))
  }
  table
}

# `name` is NULL for the table itself. A column of columns passes its importance on to each.
read_columns <- function(x, name, rows, arg, importance) {
  x <- plain_column(x, name, arg)
  if (is.null(x) || NCOL(x) == 0L) {
    return(new_columns(NULL, character()))
  }
  if (is.data.frame(x)) {
    names <- inner_names(name, names(x), length(x))
    if (all(vapply(x, is_bare_numbers, NA, rows))) {
      fields <- list(unname(as.list(x)), rep_len(importance, length(x)))
      return(replace(new_columns(NULL, names), c("data", "importance"), fields))
    }
    return(bind_columns(Map(read_columns, x, names, rows, arg, importance)))
  }
  x <- dense_copy(x, arg, "A matrix within a data frame", "Give the sparse matrix by itself.")
  names <- inner_names(name, if (is.matrix(x)) colnames(x), NCOL(x))
  check_column(x, names, rows, arg)
  columns <- if (is.character(x) || is.factor(x)) {
    bind_columns(lapply(seq_along(names), function(j) {
      text <- read_text(if (is.matrix(x)) x[, j] else x)
      new_columns(text$codes, names[j], "text", text_step(text), 0, text[names(text) != "codes"])
    }))
  } else {
    read_numbers(x, names, rows)
  }
  replace(columns, "importance", list(rep_len(importance, length(names))))
}

is_bare_numbers <- function(x, rows) is.null(attributes(x)) && is.numeric(x) && length(x) == rows

read_numbers <- function(x, names, rows) {
  kind <- "number"
  step <- 1
  if (inherits(x, c("Date", "POSIXct"))) {
    kind <- "time"
    step <- if (inherits(x, "Date")) seconds_in[["days"]] else 1
  } else if (inherits(x, c("difftime", "ITime"))) {
    kind <- "duration"
    step <- seconds_in[[c(attr(x, "units"), "secs")[1]]]
  }
  columns <- new_columns(if (step == 1) x else unclass(x) * step, names, kind, step, rows)
  if (inherits(x, "units")) {
    parts <- vapply(attr(x, "units"), function(part) paste(sort(part), collapse = "*"), "")
    columns$units[] <- sub("/$", "", paste(parts, collapse = "/"))
  }
  columns$units[] <- attr(x, "reference") %||% columns$units
  columns
}

seconds_in <- c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800)

new_columns <- function(data, names, kind = "number", step = 1, rows = 0, text = NULL) {
  count <- length(names)
  list(
    names = names, data = rep(list(data), count), first = (seq_len(count) - 1) * rows,
    kind = rep(kind, count), step = rep(step, count), text = rep(list(text), count),
    units = rep(NA_character_, count), importance = rep(1, count),
    exact = rep(inherits(data, "integer64"), count)
  )
}

bind_columns <- function(parts) do.call(Map, c(list(c), unname(parts)))

inner_names <- function(outer, inner, count) {
  if (is.null(outer)) {
    if (is.null(inner)) character(count) else inner
  } else if (count == 1L) {
    outer
  } else {
    paste(outer, if (is.null(inner)) seq_len(count) else inner, sep = ".")
  }
}

check_column <- function(x, names, rows, arg) {
  if (!typeof(x) %in% c("logical", "integer", "double", "character")) {
    abort(c(
      "{column_of(names[1], arg)} has the type {.cls {typeof(x)}}, which has no distance here.",
      i = "Convert it to numbers or text, or leave it out."
    ))
  }
  if (length(x) != as.double(rows) * length(names)) {
    abort(c(
      "{column_of(names[1], arg)} must have one value for each row.",
      x = "It has {length(x)} for {rows} row{?s}."
    ))
  }
}

column_of <- function(name, arg) {
  name <- as_utf8(name %||% "")
  cli::format_inline(if (nzchar(name)) "Column {.var {name}} of {.arg {arg}}" else "{.arg {arg}}")
}

# Where each of the reference's columns is in `table`. Both may be summaries.
match_columns <- function(table, reference, arg = table$arg) {
  at <- seq_along(table$names)
  if (table$named && reference$named && !identical(table$names, reference$names)) {
    lacking <- setdiff(reference$names, table$names)
    extra <- setdiff(table$names, reference$names)
    if (length(lacking) + length(extra) > 0L) {
      abort(c(
        "{.arg {arg}} must have the same columns as {.arg {reference$arg}}.",
        x = if (length(lacking) > 0L) "It lacks {.var {lacking}}.",
        x = if (length(extra) > 0L) "It also has {.var {extra}}.",
        i = "Columns are matched by name, or by position if a table has no names."
      ))
    }
    at <- match(reference$names, table$names)
  } else if (length(at) != length(reference$names)) {
    abort(c(
      "{.arg {arg}} must have as many columns as {.arg {reference$arg}}.",
      x = "It has {length(at)}, not {length(reference$names)}.",
      i = "A vector is one column; `drop = FALSE` keeps one row of a matrix a row."
    ))
  }
  j <- which(table$units[at] != reference$units)[1]
  if (!is.na(j)) {
    abort(c(
      "{column_of(table$names[at[j]], arg)} must have the same units as in {.arg {reference$arg}}.",
      x = "It is in {.val {table$units[at[j]]}}, not in {.val {reference$units[j]}}.",
      i = "Convert it with {.fn units::set_units}, or {.fn sf::st_transform} for coordinates."
    ))
  }
  at
}

# What C reads. The codes of a text column stand for the numbers in its `lookup`.
column_view <- function(table, columns = seq_along(table$names),
                        lookup = lapply(table$text[columns], `[[`, "value")) {
  if (!is.null(table$sparse)) {
    copy <- Matrix::as.matrix(table$sparse[, columns, drop = FALSE])
    table <- c(new_columns(copy, table$names[columns], rows = table$rows), table["rows"])
    return(column_view(table))
  }
  list(table$data[columns], table$first[columns], lookup, table$rows)
}

take_rows <- function(x, rows) {
  load_methods(x)
  if (!has_columns(x)) {
    return(x[rows])
  }
  taken <- x[rows, , drop = FALSE]
  if (inherits(x, "data.table") && isNamespaceLoaded("data.table")) {
    taken <- data.table::setDT(`row.names<-`(taken, NULL))
  }
  taken
}
