# Rows that a spreadsheet leaves around its data. Titles, units and totals stay in
# the table, since only the user can be sure of them, but are pointed out.

edge_rows <- 6L
stray_columns <- 50L

# Row numbers, by the topics of remark_templates. `moments` are unweighted.
stray_rows <- function(table, moments) {
  if (table$rows <= edge_rows) {
    return(list())
  }
  columns <- seq_len(min(length(table$names), stray_columns))
  edges <- union(seq_len(edge_rows), table$rows - edge_rows + seq_len(edge_rows))
  amounts <- columns[2 * moments$count[columns] > table$rows]
  values <- vapply(amounts, cell_values, edges + 0, table, edges)
  words <- vapply(amounts, has_words, edges > 0, table, edges)
  worded <- rowSums(words) > 0 & rowSums(!is.na(values)) == 0 & length(columns) > 1L
  summed <- colSums(is_total(t(values), pick_moments(moments, amounts)), na.rm = TRUE) > 0
  labelled <- length(columns) > 1L && any(vapply(columns, ends_in_total, NA, table))
  list(heading = edges[worded], total = edges[summed | (labelled & edges == table$rows)])
}

cell_values <- function(j, table, rows = seq_len(table$rows)) {
  if (!is.null(table$sparse)) {
    return(sparse_values(table$sparse, j, rows))
  }
  cells <- .subset(table$data[[j]], table$first[j] + rows)
  oldClass(cells) <- intersect(oldClass(table$data[[j]]), "integer64")
  view <- list(list(cells), 0, list(table$text[[j]]$value), length(rows))
  c(.Call(C_encode_views, list(view), 0, 1, NA_real_, FALSE, reading_context()))
}

has_words <- function(j, table, rows) {
  if (table$kind[j] == "text") table$text[[j]]$form[table$data[[j]][rows]] == "word" else rows < 0
}

# Whether a value is the sum of all the others in its column, none of which comes near it.
is_total <- function(value, moments) {
  others <- moments$count * (moments$centre / value) - 1
  squares <- moments$count * ((moments$centre / value)^2 + (moments$spread / value)^2) - 1
  abs(others - 1) < 1e-4 & squares < 0.3
}

# Whether the last row alone has such a label in column j.
ends_in_total <- function(j, table) {
  codes <- table$data[[j]]
  table$kind[j] == "text" && match(codes[table$rows], codes) == table$rows &&
    grepl("^((grand )?totals?|sum):?$", level_key(table$text[[j]]$level[codes[table$rows]]))
}
