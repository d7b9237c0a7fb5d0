# Column arguments, which give a table's columns their roles. Each takes names, with or without
# quotes, or a vector.

column_arguments <- c(
  "cols", "strata", "groups", "prob", "assigned", "weights", "target_weights", "eligible"
)

# An argument of `frame` as plain data, which is read once the table is known: its `code` if that
# may select columns, its `value` or the failure to find one, and the `variables` in the code.
written_argument <- function(arg, frame) {
  code <- eval(call("substitute", as.name(arg)), frame)
  selects <- is_selection(code, switch(arg, cols = c("c", "-", ":", "("), strata = "c"))
  value <- tryCatch(
    if (selects) suppressWarnings(frame[[arg]]) else frame[[arg]],
    error = function(cause) errorCondition(conditionMessage(cause))
  )
  variables <- if (selects && is.call(code)) {
    # It may have come through `...`, from the last call that names it.
    call <- Position(function(call) arg %in% names(call), sys.calls(), right = TRUE, nomatch = 1L)
    caller <- sys.frame(sys.parents()[call])
    Filter(is.atomic, mget(all.vars(code), caller, ifnotfound = list(NULL), inherits = TRUE))
  }
  code <- if (selects && is.language(code)) code
  list(arg = arg, code = code, value = value, variables = variables)
}

is_selection <- function(code, operators) {
  !is.call(code) || (deparse(code[[1]])[1] %in% operators &&
    all(vapply(as.list(code)[-1], is_selection, NA, operators)))
}

# A bare name is the column if the table has one, and else the variable.
column_value <- function(written, available) {
  failed <- inherits(written$value, "error")
  if (any(all.vars(written$code) %in% available) || (failed && is.call(written$code))) {
    at <- column_positions(written$code, written, available)
    return(if (written$arg == "cols") at else available[at])
  }
  if (failed) {
    abort(c(
      "{.arg {written$arg}} must be a variable, or name columns of the data.",
      x = "{conditionMessage(written$value)}",
      i = if (!is.null(written$code)) "There is no column {.var {all.vars(written$code)}}."
    ))
  }
  written$value
}

# As in subset(), each name stands for its column's position.
column_positions <- function(code, written, available) {
  if (is.call(code)) {
    terms <- lapply(as.list(code)[-1], column_positions, written, available)
    return(do.call(deparse(code[[1]]), unname(terms)))
  }
  if (is.symbol(code)) {
    name <- as.character(code)
    code <- (if (!name %in% available) written$variables[[name]]) %||% name
  }
  if (is.numeric(code)) code else named_columns(as.character(code), available, written$arg)
}

read_roles <- function(written, x) lapply(written, column_value, column_names(x))

is_name <- function(value) is.character(value) && length(value) == 1L

# What as.data.frame() adds to a result, and the posterior package to draws.
bookkeeping_pattern <- "^\\.(row|weight|shard|part|chain|iteration|draw|log_weight)(\\.[0-9]+)?$"

# The positions of the columns that describe the rows, and are matched only if `cols` names them.
# `others` are more names. Labels that are given as a vector count as the column that they equal.
unmatched_columns <- function(x, roles, others = NULL) {
  roles <- roles[names(roles) %in% c("weights", "groups", "assigned", "eligible")]
  names <- as.character(column_names(x))
  found <- names %in% c(roles[vapply(roles, is_name, NA)], others)
  dotted <- which(!found & startsWith(names, "."))
  if (length(dotted) > 0L) {
    found[dotted] <- grepl(bookkeeping_pattern, names[dotted], useBytes = TRUE)
  }
  labels <- if (is.data.frame(x) || is.matrix(x)) without_empty(roles[c("groups", "assigned")])
  c(which(found), unlist(lapply(labels, function(value) which(holds(x, value)))))
}

# For each column of a table: is it this vector?
holds <- function(x, value) {
  vapply(seq_len(ncol(x)), function(j) identical(table_column(x, j), value), NA)
}

rule_column <- function(value, arg, x) {
  if (is_name(value) && (count_rows(x) > 1L || has_columns(x))) {
    value <- table_column(x, select_columns(value, column_names(x), NCOL(x), arg))
  }
  if (is.object(value) && !is.data.frame(value)) {
    event <- arg == "strata" && inherits(value, "Surv")
    value <- if (event) plain_column(value, NULL, arg)$status else plain_column(value, NULL, arg)
  }
  if (!typeof(value) %in% c("logical", "integer", "double", "character") || NCOL(value) != 1L) {
    abort(c(
      "{.arg {arg}} must be a column's name, or a vector with a value for each row.",
      x = "It is {describe(value)}.", i = "{.fn interaction} combines several columns."
    ))
  }
  check_one_a_row(value, arg, count_rows(x))
}

# A column that is named for `eligible` holds flags, which a database may store as 0 and 1.
flag_column <- function(name, x) {
  flags <- rule_column(name, "eligible", x)
  if (!(is.logical(flags) || is.numeric(flags)) || !all(flags %in% c(0:1, NA))) {
    abort("Column {.var {name}}, which {.arg eligible} names, must be TRUE or FALSE in every row.")
  }
  flags == 1
}
