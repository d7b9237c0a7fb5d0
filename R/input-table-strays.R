# Rows that a spreadsheet leaves around its data: titles, units, totals and empty lines. They stay
# in the table, since only the user can be sure of them, but are pointed out.

edge_rows <- 6L
stray_columns <- 50L

# Row numbers, by the topics of remark_templates. `moments` are unweighted.
stray_rows <- function(table, moments) {
  columns <- seq_len(min(length(table$names), stray_columns))
  if (table$rows <= edge_rows) {
    return(list())
  }
  top <- seq_len(edge_rows)
  edges <- union(top, table$rows - edge_rows + top)
  amounts <- columns[2 * moments$count[columns] > table$rows]
  values <- cell_matrix(table, edges, amounts, cell_values)
  words <- cell_matrix(table, edges, amounts, cell_forms) == "word"
  worded <- rowSums(words) > 0 & rowSums(!is.na(values)) == 0 & length(columns) > 1L
  totals <- lapply(seq_along(amounts), function(k) {
    edges[is_total(values[, k], lapply(moments, `[`, amounts[k]))]
  })
  list(
    heading = edges[worded],
    total = sort(unique(unlist(c(totals, lapply(columns, labelled_total, table))))),
    blank = if (length(columns) > 2L && all(moments$holes > 0)) blank_rows(table)
  )
}

cell_matrix <- function(table, rows, columns, cells) {
  matrix(c(unlist(lapply(columns, cells, table, rows)), logical()), length(rows))
}

cell_values <- function(j, table, rows) {
  cells <- .subset(table$data[[j]], table$first[j] + rows)
  oldClass(cells) <- intersect(oldClass(table$data[[j]]), "integer64")
  view <- list(list(cells), 0, list(table$text[[j]]$value), length(rows))
  c(.Call(C_encode_views, list(view), 0, 1, NA_real_, FALSE))
}

cell_forms <- function(j, table, rows) {
  if (table$kind[j] == "text") {
    return(table$text[[j]]$form[table$data[[j]][rows]])
  }
  c("number", "missing")[is.na(cell_values(j, table, rows)) + 1L]
}

# Whether a value is the sum of all the others in its column, none of which comes near it.
is_total <- function(value, moments) {
  others <- moments$count * (moments$centre / value) - 1
  squares <- moments$count * ((moments$centre / value)^2 + (moments$spread / value)^2) - 1
  (abs(others - 1) < 1e-4 & squares < 0.3) %in% TRUE
}

# The last row, if it alone has such a label in column j.
labelled_total <- function(j, table) {
  if (table$kind[j] != "text" || length(table$names) == 1L) {
    return(NULL)
  }
  codes <- table$data[[j]]
  last <- codes[table$rows]
  labelled <- grepl("^((grand )?totals?|sum):?$", level_key(table$text[[j]]$level[last]))
  if (labelled && match(last, codes) == table$rows) table$rows
}

blank_rows <- function(table) {
  rows <- seq_len(table$rows)
  for (j in seq_along(table$names)) {
    rows <- rows[cell_forms(j, table, rows) == "missing"]
    if (length(rows) == 0L) break
  }
  rows
}
