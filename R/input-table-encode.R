# Tables as points: a matrix with a column for each row.

as_points <- function(x, weights = NULL, scale = TRUE, arg = "x") {
  table <- read_table(x, arg)
  recipe <- table_recipe(summarise_table(table, weights), scale)
  c(encode_table(table, recipe, arg), list(recipe = recipe))
}

# The rows of `table` must be among those that the recipe's summary covered.
encode_table <- function(table, recipe, arg = table$arg) {
  table$arg <- arg
  encode_tables(if (table$rows > 0) list(table), recipe)
}

encode_pair <- function(x_table, target_table, weights, scale, args = c("x", "target")) {
  x_table$arg <- args[1]
  target_table$arg <- args[2]
  recipe <- table_recipe(merge_summaries(list(
    summarise_table(check_filled(target_table), weights),
    summarise_table(check_filled(x_table), guest = TRUE)
  )), scale)
  c(encode_tables(list(x_table, target_table), recipe), list(recipe = recipe))
}

encode_tables <- function(tables, recipe) {
  views <- lapply(tables, recipe_view, recipe)
  points <- recipe[c("mismatch", "unit", "labels")]
  if (length(recipe$column) == 0L) {
    points$labels <- recipe$names[1]
    values <- matrix(0, 1L, sum(vapply(tables, `[[`, 0, "rows")))
  } else {
    values <- .Call(C_encode_views, views, recipe$centre, recipe$spread, recipe$fill, recipe$marker)
  }
  c(list(values = values), points)
}

recipe_view <- function(table, recipe) {
  columns <- match_columns(table, recipe)[recipe$column]
  lookup <- vector("list", length(columns))
  for (d in which(table$kind[columns] == "text")) {
    text <- table$text[[columns[d]]]
    keys <- recipe$keys[[recipe$column[d]]]
    lookup[[d]] <- if (is.null(keys)) text$value else match(level_key(text$level), keys) - 1
  }
  column_view(table, columns, lookup)
}

raw_coordinates <- function(x, arg) {
  table <- check_filled(read_table(x, arg))
  other <- which(table$kind != "number")[1]
  if (!is.na(other)) {
    abort(c(
      "{column_of(table$names[other], arg)} must hold numbers.",
      i = "Convert it with {.fn as.numeric}, or leave it out."
    ))
  }
  gappy <- which(summarise_table(table)$moments$holes > 0)[1]
  dims <- length(table$names)
  values <- .Call(
    C_encode_views, list(column_view(table)), numeric(dims), rep(1, dims), rep(NA_real_, dims),
    logical(dims)
  )
  if (!is.na(gappy)) {
    abort(c(
      "{column_of(table$names[gappy], arg)} must have no missing value.",
      x = "Row {which(is.na(values[gappy, ]))[1]} is missing.",
      i = "Fill it in, or leave the row out."
    ))
  }
  values
}
