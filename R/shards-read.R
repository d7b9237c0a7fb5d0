# One shard, as a worker reads it. A task takes its own part, most often one source, and the
# `config` that all tasks share.

# What drop_rows() returns, with the matched `columns` as a `table`, and the columns of the rules as
# `weights`, `eligible` and `cells`.
read_shard <- function(source, config) {
  # Every read of a shard draws the same numbers, with the caller's kind of generator.
  assign(".Random.seed", config$session$random, globalenv())
  set.seed(source$seed)
  x <- tryCatch(config$read(source$item), error = function(cause) {
    abort(c("Could not read {source$name}.", x = "{conditionMessage(cause)}"), "shard")
  })
  if (is.null(x) || !is_tabular(x)) {
    abort(c(
      "{.arg read} must return a vector, a matrix or a data frame.",
      x = "For {source$name} it returned {describe(x)}.",
      i = "An empty shard is a table with no rows."
    ), "shard")
  }
  shard <- drop_rows(x, empty_rows(x), source$name)
  if (length(shard$kept) > 0L) {
    shard <- c(shard, in_shard(source, shard_roles(shard, x, config)))
  }
  c(shard, list(table = read_table(own_choice(shard$x, shard$columns), source$name)))
}

shard_roles <- function(shard, x, config) {
  roles <- read_roles(config$written, x)
  is_weight <- function(values) values >= 0 & values <= 1e200
  is_flag <- function(values) values %in% 0:1
  flags <- rule_numbers(shard, roles$eligible, "eligible", is_flag, "TRUE or FALSE")
  list(
    weights = rule_numbers(shard, roles$weights, "weights", is_weight, "a number from 0 to 1e200"),
    eligible = if (!is.null(flags)) flags == 1, cells = strata_cells(shard$x, unique(roles$strata)),
    columns = choose_columns(x, config, roles$cols, unmatched_columns(x, roles, config$unmatched))
  )
}

in_shard <- function(source, code) {
  tryCatch(code, mmdquant_error = function(cause) {
    cause$message <- paste0("In ", source$name, ": ", cause$message)
    stop(cause)
  })
}

# The column as numbers, all of which pass `test`.
rule_numbers <- function(shard, name, arg, test, wanted) {
  if (is.null(name)) {
    return(NULL)
  }
  column <- rule_column(name, arg, shard$x)
  is_number <- is.numeric(column) || is.logical(column)
  values <- if (is_number) as.double(column)
  bad <- which(is.na(values) | !test(values))[1]
  if (!is_number || !is.na(bad)) {
    abort(c(
      "Column {.var {name}}, which {.arg {arg}} names, must be {wanted} in every row.",
      x = if (is_number) "Row {shard$kept[bad]} is {values[bad]}." else "It is {describe(column)}.",
      i = "Mend it in {.arg read}."
    ))
  }
  values
}

# A cell is a distinct combination of the strata's columns. Returns their `values`, and the `code`
# of each row's. Only the whole table can tell which cells make one stratum.
strata_cells <- function(x, names) {
  if (is.null(names)) {
    return(list(code = rep(1L, NROW(x))))
  }
  columns <- lapply(names, rule_column, "strata", x)
  code <- cross_codes(lapply(columns, plain_cells))
  values <- lapply(columns, `[`, !duplicated(code))
  list(code = code, values = list2DF(stats::setNames(values, names)))
}

# What two reads of a shard must agree in.
shard_signature <- function(shard, summary = summarise_table(shard$table, shard$weights)) {
  cells <- if (!is.null(shard$cells$values)) shard$cells$code
  rules <- Filter(length, list(shard$weights, shard$eligible, cells))
  c(
    summary[c("names", "rows", "kind", "step", "units", "text", "moments")],
    lapply(rules, vector_moments)
  )
}

# The user has seen the shard's messages once already.
reread_shard <- function(source, config) {
  shard <- suppressWarnings(suppressMessages(read_shard(source, config)))
  if (!identical(shard_signature(shard), source$signature)) {
    abort(c(
      "The data of {source$name} changed during the call.",
      i = "Each shard is read three times, and must have the same rows in the same order."
    ), "shard")
  }
  shard
}

# Records are rows as the search knows them: a column of `values` for each, and vectors of their
# `weights` in the whole target, their `stratum` and whether they are `eligible`.
shard_records <- function(shard, source, config) {
  size <- shard$table$rows
  list(
    values = encode_table(shard$table, config$feature_map)$values,
    weights = rep_len((shard$weights %||% 1) / source$total, size),
    stratum = source$strata[shard$cells$code], eligible = rep_len(shard$eligible %||% TRUE, size)
  )
}

take_records <- function(records, rows) {
  lapply(records, function(field) {
    if (is.null(dim(field))) field[rows] else field[, rows, drop = FALSE]
  })
}

join_records <- function(parts) {
  lapply(stats::setNames(nm = names(parts[[1]])), function(name) {
    pieces <- lapply(parts, `[[`, name)
    if (name == "values") bind_matrices(pieces) else do.call(c, pieces)
  })
}

bind_shard <- function(values, config, weights = NULL) {
  points <- c(list(values = values), config$feature_map[c("mismatch", "divisor")])
  bind_points(points, config$kernel, weights)
}

# NULL where all are equal, or all zero.
unequal_weights <- function(weights) {
  if (max(weights) > 0) check_weights(weights, "weights", length(weights))
}
