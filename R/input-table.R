# The part of a user's table that counts. Every function that takes a table starts here.

# Reads `x` and any `target` by the `args` of read_arguments(). Either may be a result, whose
# settings stand in for those that were not given. Returns what read_rows() does, and:
#   x                 only the matched `columns`, with their importance as an attribute
#   kernel, scale     the settings
#   roles             the column arguments, as names or as vectors
#   target or law     the target's rows with the same columns, or a distribution
# `unmatched` names more columns that are not matched by default.
read_input <- function(x, args, target = NULL, arg = "x", unmatched = NULL, keep_empty = FALSE,
                       target_arg = "target") {
  fit <- as_fit(x)
  target <- if (is.null(target) || is_target(target)) target else as_fit(target)
  settings <- settle_settings(args, fit$settings %||% target$settings)
  if (!is.null(target) && !is.null(fit$settings) && is_stored(fit$x, fit$settings$kernel)) {
    fit$x <- fit$indices
  }
  own <- args$written[names(args$written) != "target_weights"]
  input <- read_rows(fit, settings$kernel, own, c(arg, "weights"), keep_empty)
  target <- read_target(target, settings$kernel, args$written$target_weights, target_arg)
  unmatched <- if (settings$kernel$name != "precomputed") {
    unmatched_columns(input$table, input$roles, c(unmatched, target$weights_name))
  }
  settings[c("arg", "has_law")] <- list(arg, !is.null(target$law))
  input$columns <- choose_columns(input$table, settings, input$roles$cols, unmatched)
  input$x <- own_choice(input$x, input$columns)
  with_target(c(input, settings[c("kernel", "scale")]), target)
}

settle_settings <- function(args, earlier) {
  settings <- list(kernel = args$kernel %||% kernel_energy(), scale = args$scale %||% TRUE)
  inherited <- without_empty(earlier[!names(earlier) %in% args$given])
  settings[names(inherited)] <- inherited
  c(settings, list(importance = args$importance))
}

# The user's `table`, and as `x` the rows `kept` among all its `rows`, with their `weights` as
# check_weights() gives them. `args` name the table and its weights.
read_rows <- function(fit, kernel, written, args, keep_empty = FALSE) {
  table <- fit$x
  x <- plain_matrix(if (is_lookup(table, kernel)) table else check_tabular(table, args[1]), args[1])
  load_methods(x)
  empty <- if (kernel$name != "precomputed") empty_rows(x)
  input <- drop_rows(x, if (!keep_empty) empty, args[1])
  blank <- if (keep_empty && length(empty) > 0L) list(blank = new_remark(empty, args[1]))
  inform_remarks(c(input$remarks, blank))
  input[c("table", "roles", "arg")] <- list(table, read_roles(written, x), args[1])
  weights <- input$roles[[args[2]]] %||% log_weights(input) %||% fit$weights
  c(input, list(weights = kept_weights(weights, args[2], input)))
}

# For the functions in which every row counts the same.
unweighted <- function(input) {
  if (!is.null(input$weights)) {
    inform("Ignored the unequal weights of {.arg {input$arg}}: here every row counts the same.")
  }
  replace(input, "weights", list(NULL))
}

drop_rows <- function(x, empty, arg) {
  input <- list(x = x, rows = count_rows(x), kept = seq_len(count_rows(x)), empty = empty)
  if (length(empty) > 0L) {
    input$kept <- input$kept[-empty]
    input$x <- take_rows(x, input$kept)
    # Messages give a row the number that the user knows it by.
    attr(input$x, "mmdquant_rows") <- input$kept
    input$remarks <- list(empty = new_remark(empty, arg))
  }
  input
}

# A vector that comes from the same file is missing in the empty rows too, so these are not checked.
kept_weights <- function(weights, arg, input) {
  weights <- if (is_name(weights)) rule_column(weights, arg, input$table) else weights
  if (length(input$empty) == 0L || length(weights) != input$rows || !is.atomic(weights)) {
    return(check_weights(weights, arg, input$rows))
  }
  weights <- replace(weights, input$empty, FALSE)
  check_weights(weights, arg, input$rows) # so that an error has the user's row number
  check_weights(weights[input$kept], arg, length(input$kept))
}

# From a value for each kept row to one for each of the user's rows.
restore_rows <- function(values, input, fill = 0) replace(rep(fill, input$rows), input$kept, values)

# The rows that are missing or blank in every column. In a single column, that is a missing value.
empty_rows <- function(x) {
  if (is_tabular(x) && has_columns(x) && ncol(x) > 1L && !has_full_column(x)) {
    if (is_sparse(x)) sparse_empty_rows(as_compressed(x)) else blank_among(seq_len(nrow(x)), x)
  }
}

# The usual case, which is quick to see.
has_full_column <- function(x) {
  first <- if (is.data.frame(x)) .subset2(x, 1L) else x
  !is.object(first) && is.numeric(first) && length(first) > 0L && !anyNA(first)
}

# Those of `rows` that are blank throughout a table or a column. Text is slow, so it comes last.
blank_among <- function(rows, x) {
  if (!is.data.frame(x) && !is.matrix(x)) {
    return(rows[is_blank(x, rows)])
  }
  x <- if (is.matrix(x)) unclass(x) else x
  for (j in if (is.data.frame(x)) order(vapply(x, is.character, NA)) else seq_len(ncol(x))) {
    if (length(rows) == 0L) break
    rows <- blank_among(rows, table_column(x, j))
  }
  rows
}

# A column of another kind may be left out by `cols`, so here it only counts as not blank.
is_blank <- function(x, rows = seq_along(x)) {
  if (is.factor(x)) {
    is.na(x[rows]) | is_blank(levels(x))[x[rows]]
  } else if (is.character(x)) {
    !grepl("[^ \t]", unclass(x)[rows], useBytes = TRUE)
  } else if (inherits(x, "POSIXlt") || (is.atomic(x) && length(dim(x)) < 2L)) {
    is.na(x[rows])
  } else if (inherits(x, c("list", "AsIs", "sfc"))) {
    vapply(unclass(x)[rows], function(cell) is.atomic(cell) && all(is.na(cell)), NA)
  } else {
    logical(length(rows))
  }
}
