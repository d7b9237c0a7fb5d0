# Users' tables as flat lists of columns, and rows taken back out of them.

# Column j is the `rows` values of data[[j]] after the first[j]th, so a matrix is never copied.
# Its kind is "number", "time" or "duration" (both in seconds, of which `step` make one of the
# user's units), or "text" (integer codes of the levels in text[[j]]). A table may be empty, as
# a shard may be: check_filled() refuses it where it may not. `numbers` are those of its rows in
# the user's table: see read_input().
read_table <- function(x, arg) {
  if (!is_tabular(x)) {
    abort(c(
      "{.arg {arg}} must be a vector, a matrix or a data frame.",
      x = "It is {describe(x)}.", i = "Convert it with {.fn as.data.frame}."
    ))
  }
  x <- plain_matrix(x, arg)
  rows <- NROW(x)
  table <- if (is_sparse(x)) read_sparse(x) else read_columns(x, NULL, rows, arg)
  names <- as_utf8(table$names)
  blank <- is.na(names) | !nzchar(names)
  names[blank] <- paste0("V", which(blank))
  table$names <- make.unique(names)
  numbers <- attr(x, "mmdquant_rows") %||% seq_len(rows)
  table$importance <- column_importance(x)
  c(table, list(named = !all(blank), rows = rows, numbers = numbers, arg = arg))
}

# A column that is a matrix or a table passes its importance on to each of its own.
column_importance <- function(x) {
  importance <- attr(x, "mmdquant_importance")
  width <- function(x) if (is.data.frame(x)) sum(vapply(x, width, 0)) else NCOL(x)
  if (is.data.frame(x) && !is.null(importance)) rep(importance, vapply(x, width, 0)) else importance
}

# colnames() fails on a one-way table.
column_names <- function(x) if (length(dim(x)) == 2L) colnames(x)

is_tabular <- function(x) {
  is.null(x) || is.data.frame(x) || inherits(x, "POSIXlt") || is_matrix_class(x) ||
    (is.atomic(x) && length(dim(x)) <= 2L && !inherits(x, "dist"))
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

# `name` is NULL for the table itself.
read_columns <- function(x, name, rows, arg) {
  if (is.null(x) || NCOL(x) == 0L) {
    return(new_columns(NULL, character()))
  }
  if (is.data.frame(x)) {
    return(bind_columns(Map(read_columns, x, inner_names(name, names(x), length(x)), rows, arg)))
  }
  if (is.list(x)) {
    x <- unlist_column(x, name, arg)
  }
  x <- dense_copy(x, arg, "A matrix within a data frame", "Give the sparse matrix by itself.")
  names <- inner_names(name, if (is.matrix(x)) colnames(x), NCOL(x))
  check_column(x, names, rows, arg)
  if (is.character(x) || is.factor(x)) {
    return(bind_columns(lapply(seq_along(names), function(j) {
      text <- read_text(if (is.matrix(x)) x[, j] else x)
      new_columns(text$codes, names[j], "text", text_step(text), 0, text[names(text) != "codes"])
    })))
  }
  read_numbers(x, names, rows)
}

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
  columns
}

seconds_in <- c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800)

new_columns <- function(data, names, kind = "number", step = 1, rows = 0, text = NULL) {
  count <- length(names)
  list(
    names = names, data = rep(list(data), count), first = (seq_len(count) - 1) * rows,
    kind = rep(kind, count), step = rep(step, count), text = rep(list(text), count),
    units = rep(NA_character_, count)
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
  name <- as_utf8(name)
  cli::format_inline(if (nzchar(name)) "Column {.var {name}} of {.arg {arg}}" else "{.arg {arg}}")
}

# Empty cells are missing. Cells of several types, as in a spreadsheet, are read as text.
unlist_column <- function(x, name, arg) {
  if (inherits(x, "POSIXlt")) {
    return(as.POSIXct(x))
  }
  cells <- unname(unclass(x))
  bad <- which(lengths(cells) > 1L | vapply(cells, is.recursive, NA))[1]
  if (!is.na(bad)) {
    abort(c(
      "{column_of(name, arg)} is a list, so each of its cells must be a single value.",
      x = "Row {bad} is {describe(cells[[bad]])}.",
      i = "Spread it over several columns, or leave it out."
    ))
  }
  filled <- which(lengths(cells) == 1L & !is.na(cells))
  cells <- cells[filled]
  if (length(unique(lapply(cells, oldClass))) > 1L) {
    cells <- lapply(cells, as.character)
  }
  values <- if (length(cells) == 0L) NA else do.call(c, cells)
  values[match(seq_along(x), filled)]
}

# Where each of the reference's columns is in `table`. Both may be summaries.
match_columns <- function(table, reference, arg = table$arg) {
  at <- seq_along(table$names)
  if (table$named && reference$named) {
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
      i = "Convert it with {.fn units::set_units}."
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
  load_subset_methods(x)
  if (length(dim(x)) != 2L) {
    return(x[rows])
  }
  taken <- x[rows, , drop = FALSE]
  if (inherits(x, "data.table") && isNamespaceLoaded("data.table")) {
    taken <- data.table::setDT(`row.names<-`(taken, NULL))
  }
  taken
}

# An object from readRDS() may come without its package, and base R would drop its class or keep
# a key that no longer holds.
load_subset_methods <- function(x) {
  owners <- c(data.table = "data.table", tbl_df = "tibble", integer64 = "bit64")
  classes <- c(oldClass(x), if (is.data.frame(x)) unlist(lapply(x, oldClass), use.names = FALSE))
  lapply(owners[names(owners) %in% classes], requireNamespace, quietly = TRUE)
}
