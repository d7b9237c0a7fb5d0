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
  edges <- unique.default(c(seq_len(edge_rows), table$rows - edge_rows + seq_len(edge_rows)))
  amounts <- columns[2 * moments$count[columns] > table$rows]
  values <- cell_matrix(amounts, table, edges)
  summed <- is_total(values, lapply(moments[c("count", "centre", "spread")], `[`, amounts))
  total <- .colSums(summed, length(amounts), length(edges), na.rm = TRUE) > 0
  texts <- columns[table$kind[columns] == "text" & length(columns) > 1L]
  if (length(texts) == 0L) {
    return(list(total = edges[total]))
  }
  words <- vapply(intersect(amounts, texts), has_words, edges > 0, table, edges)
  worded <- rowSums(words) > 0 & colSums(!is.na(values)) == 0
  labelled <- any(vapply(texts, ends_in_total, NA, table))
  list(heading = edges[worded], total = edges[total | (labelled & edges == table$rows)])
}

cell_values <- function(j, table, rows = seq_len(table$rows)) c(cell_matrix(j, table, rows))

# The numbers in these cells, with a row for each of the `columns`.
cell_matrix <- function(columns, table, rows) {
  if (!is.null(table$sparse)) {
    values <- vapply(columns, sparse_values, rows + 0, x = table$sparse, rows = rows)
    return(matrix(values, length(columns), length(rows), byrow = TRUE))
  }
  cells <- lookup <- vector("list", length(columns))
  for (i in seq_along(columns)) {
    j <- columns[i]
    cells[[i]] <- .subset(table$data[[j]], table$first[j] + rows)
    if (inherits(table$data[[j]], "integer64")) oldClass(cells[[i]]) <- "integer64"
    lookup[i] <- list(table$text[[j]]$value)
  }
  zero <- 0 * columns
  view <- list(cells, zero, lookup, length(rows))
  .Call(C_encode_views, list(view), zero, zero + 1, zero + NA, zero > 0, reading_context())
}

has_words <- function(j, table, rows) table$text[[j]]$form[table$data[[j]][rows]] == "word"

# Whether a value is the sum of all the others in its column, none of which comes near it.
is_total <- function(value, moments) {
  others <- moments$count * (moments$centre / value) - 1
  squares <- moments$count * ((moments$centre / value)^2 + (moments$spread / value)^2) - 1
  abs(others - 1) < 1e-4 & squares < 0.3
}

# Whether the last row alone has such a label in column j.
ends_in_total <- function(j, table) {
  codes <- table$data[[j]]
  match(codes[table$rows], codes) == table$rows &&
    grepl("^((grand )?totals?|sum):?$", level_key(table$text[[j]]$level[codes[table$rows]]))
}
