# The user's rules, checked and in the form that the search needs:
#   fixed              increasing row numbers
#   eligible           a flag for each row
#   strata, groups     a code from 1 for each row; those of strata have the attribute `labels`,
#                      and if they cross several columns, `columns` has the codes of each
#   limits             terms, as input-limits.R makes them
# A rule that was not given is NULL.

# The rules are those of the rows that an `input` keeps.
read_rules <- function(input, fixed = NULL, limits = NULL) {
  x <- input$table
  roles <- input$roles
  fixed <- if (!is.null(fixed)) read_row_set(fixed, "fixed", input)
  eligible <- if (is_name(roles$eligible)) flag_column(roles$eligible, x) else roles$eligible
  eligible <- if (!is.null(eligible)) read_row_set(eligible, "eligible", input)
  empty <- input$empty[fixed[input$empty]]
  if (length(empty) > 0L) {
    abort(c("Row {empty[1]} is fixed, but empty.", i = "Take it out of {.arg fixed}."), "rules")
  }
  fixed <- if (!is.null(fixed)) which(fixed[input$kept])
  groups <- if (!is.null(roles$groups)) read_groups(kept_column(input, "groups"))
  # `eligible` says what may be added to the fixed rows and their groups.
  taken <- if (is.null(groups)) fixed else which(groups %in% groups[fixed])
  if (is.null(roles$strata) && inherits(x, "grouped_df")) {
    inform(c(
      "Ignored the groups of the tibble, {.var {utils::head(names(attr(x, 'groups')), -1L)}}.",
      i = "To give each its share of the rows, name them in {.arg strata}."
    ))
  }
  list(
    fixed = fixed, eligible = if (!is.null(eligible)) replace(eligible[input$kept], taken, TRUE),
    strata = if (!is.null(roles$strata)) read_strata_columns(roles$strata, x, input$kept),
    groups = groups, limits = read_limits(limits, input)
  )
}

kept_column <- function(input, arg) rule_column(input$roles[[arg]], arg, input$table)[input$kept]

abort_clash <- function(args, cause, cure, .envir = parent.frame()) {
  heading <- cli::format_inline("{.arg {args}} cannot be met together.")
  abort(c(heading, x = cause, i = cure), "rules", .envir)
}

read_row_set <- function(value, arg, input) {
  rows <- input$rows
  if (is.logical(value) && length(value) == rows) {
    value[intersect(input$empty, which(is.na(value)))] <- FALSE
  }
  if (!(is.logical(value) || is.numeric(value))) {
    abort(c(
      "{.arg {arg}} must be row numbers, or `TRUE` or `FALSE` for each row.",
      x = "It is {describe(value)}."
    ))
  }
  if (anyNA(value)) {
    abort(c(
      "{.arg {arg}} must have no missing value.",
      x = "Value {which(is.na(value))[1]} is missing.",
      i = if (is.logical(value)) "{.fn which} gives the rows that are surely `TRUE`."
    ))
  }
  if (is.logical(value)) {
    return(as.vector(check_one_a_row(value, arg, rows)))
  }
  value <- as.double(value)
  bad <- which(value < 1 | value > rows | value != round(value))[1]
  if (!is.na(bad)) {
    abort(c(
      "{.arg {arg}} must hold row numbers from 1 to {rows}.",
      x = "Value {bad} is {value[bad]}.", i = "To flag rows, give `TRUE` and `FALSE`."
    ))
  }
  tabulate(value, rows) > 0L
}

check_one_a_row <- function(value, arg, rows) {
  if (length(value) != rows) {
    abort(c(
      "{.arg {arg}} must have one value for each row.",
      x = "It has {length(value)} for {rows} row{?s}."
    ))
  }
  value
}

plain_cells <- function(value) {
  if (inherits(value, "integer64")) as.character(value) else as.vector(unclass(value))
}

# A code from 1 for each combination of the columns' values, by first appearance.
cross_codes <- function(columns) {
  numbered <- function(values) match(values, unique(values))
  cross <- function(codes, column) numbered(codes + max(codes, 0) * (column - 1))
  Reduce(cross, lapply(columns, numbered))
}

# Codes count by first appearance, so neither the order of levels nor the locale matters.
read_labels <- function(value, arg) {
  cells <- plain_cells(value)
  cells <- if (is.double(cells) && !is.object(value)) settled(cells) else cells
  first <- which(!duplicated(cells))
  labels <- value[first]
  text <- is.character(value) || is.factor(value)
  keys <- if (text) level_key(labels) else replace(cells[first], is.na(labels), NA)
  level <- level_codes(keys, is.factor(value))
  example <- quoted(labels[first_pair(keys, !is.na(keys))])
  if (length(example) > 0L) {
    inform(c(
      "{if (is.factor(value)) 'Kept apart' else 'Merged'} values of {.arg {arg}} that differ only by
       case or surrounding space.",
      i = "For example, {.val {example}}. {.fn factor} keeps them apart, and text is merged."
    ))
  }
  labels <- replace(labels, is.na(keys), NA)[!duplicated(level)]
  structure(level[match(cells, cells[first])], labels = labels)
}

# Numbers with at most this many values are classes, which quartiles would pool.
few_classes <- 5L

# Each value stands for so many `rows`, of which `own` are not a target's. Whole numbers that all
# repeat are the labels of sites or pairs.
read_strata <- function(value, rows = rep(1, length(value)), own = rows) {
  if (is.factor(value) || is.character(value)) {
    return(read_labels(value, "strata"))
  }
  numbers <- if (is.object(value)) as.double(value) else settled(value)
  known <- which(!is.na(numbers) & own > 0)
  numbered <- is.numeric(value) && all(numbers[known] %% 1 == 0) &&
    all(rowsum(own[known], numbers[known], reorder = FALSE) > 1)
  if (isTRUE(numbered) || sum(!is.na(unique(numbers))) <= few_classes) {
    return(read_labels(value, "strata"))
  }
  increasing <- order(numbers, na.last = NA)
  reached <- cumsum(rows[increasing])
  ranks <- floor(1 + (max(reached) - 1) * (1:3) / 4)
  quartiles <- numbers[increasing[findInterval(ranks - 1, reached) + 1L]]
  quarter <- findInterval(numbers, quartiles, left.open = TRUE) + 1L
  read_labels(structure(quarter, levels = paste("quarter", 1:4), class = "factor"), "strata")
}

# `strata` names one or more columns, or is a vector or a table with a value for each row.
read_strata_columns <- function(strata, x, kept) {
  named <- is.character(strata) && length(strata) != count_rows(x) &&
    any(strata %in% column_names(x))
  columns <- if (named) as.list(unique(strata)) else if (is.data.frame(strata)) strata
  cross_strata(lapply(if (length(columns) > 0L) columns else list(strata), function(column) {
    read_strata(rule_column(column, "strata", x)[kept])
  }))
}

cross_strata <- function(columns) {
  if (length(columns) == 1L) {
    return(columns[[1]])
  }
  codes <- cross_codes(columns)
  first <- !duplicated(codes)
  labels <- lapply(unname(columns), function(column) attr(column, "labels")[column[first]])
  structure(codes, labels = do.call(paste, c(labels, sep = ", ")), columns = unname(columns))
}

read_groups <- function(value) {
  codes <- read_labels(value, "groups")
  if (length(codes) > 1L && all(codes == 1L)) {
    inform(c(
      "All rows have the same value of {.arg groups}, so they can only be picked all together.",
      i = "Give each row the label of its own group, such as its patient or its site."
    ))
  }
  unknown <- sum(codes == match(TRUE, is.na(attr(codes, "labels")), 0L))
  if (unknown > 1L) {
    inform(c(
      "Kept the {unknown} rows whose value of {.arg groups} is missing together, as one group.",
      i = "If they are unrelated, give each a value of its own."
    ))
  }
  as.vector(codes)
}
