# Which kind of chance a balance table shows.

# The `total` of balance_column(). `tables` are `x` and the target, as the `map` reads them.
chance_total <- function(parted, input, tables, map) {
  target <- input$target
  if (is.null(target) || !is.null(target$weights)) {
    return(Inf)
  }
  claimed <- identical(parted$total, target$rows)
  own <- (claimed && identical(input$table, target$table)) ||
    has_own_rows(input, encode_tables(tables, map)$values, claimed)
  if (all(own, claimed, is.null(input$roles$weights))) {
    length(target$kept)
  } else if (own || is_searched(parted$target)) {
    Inf
  }
}

# Whether `x` is some of the target's rows, given the points of both. `claimed` says that it was
# taken from a table of that size.
has_own_rows <- function(input, values, claimed) {
  # No whole multiples of these factors cancel, so only equal points have equal keys.
  scaled <- values * (2 + sin(seq_len(nrow(values))))
  keys <- if (is_sparse(values)) Matrix::colSums(scaled) else colSums(scaled)
  own <- seq_along(input$kept)
  copies <- count_copies(keys, own)
  if (any(copies$target == 0L)) {
    return(FALSE)
  }
  if (claimed || are_rare(copies)) {
    return(TRUE)
  }
  keys <- cross_codes(c(list(keys), shared_columns(input)))
  copies <- count_copies(keys, own)
  plain <- identical(c(class(input$table), class(input$target$table)), rep("data.frame", 2L))
  if (plain && !are_rare(copies)) {
    # `[` adds a suffix to the name of a repeated row.
    names <- lapply(list(input, input$target), function(rows) row.names(rows$table)[rows$kept])
    names[[1]] <- ifelse(names[[1]] %in% names[[2]], names[[1]], sub("\\.[0-9]+$", "", names[[1]]))
    return(identical(keys[own], keys[-own][match(names[[1]], names[[2]])]))
  }
  all(copies$target >= if (are_rare(copies)) 1L else copies$x)
}

# For each distinct key among those of `x`, which are the `own` ones: its count in each table.
count_copies <- function(keys, own) {
  distinct <- unique(keys[own])
  code <- match(keys, distinct)
  lapply(list(x = code[own], target = code[-own]), tabulate, length(distinct))
}

# A separate sample has about as many rows that the target lacks as rows that it has once or twice.
# So with a few of these, and none lacking, it is no separate sample.
are_rare <- function(copies) sum(copies$target <= 2L) >= min(4L, sum(copies$x))

# The columns that two data frames share, compared or not, each with the rows of both.
shared_columns <- function(input) {
  tables <- list(input, input$target)
  if (is.data.frame(input$table) && is.data.frame(input$target$table)) {
    columns <- lapply(intersect(names(input$table), names(input$target$table)), function(name) {
      parts <- lapply(tables, function(rows) table_column(rows$table, name))
      if (all(vapply(parts, function(part) is.atomic(part) && is.null(dim(part)), NA))) {
        c(as.vector(parts[[1]])[input$kept], as.vector(parts[[2]])[input$target$kept])
      }
    })
    Filter(length, columns)
  }
}
