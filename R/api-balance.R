#' Check a match, column by column
#'
#' Says how a subset, a weighting or each part of a partition differs from its target, in each
#' numeric column and each level of a category, and how large a difference chance would give.
#'
#' The MMD weighs a region by its share of the rows, so it says little of rare levels and of the
#' tails. Each level has a row of its own, and `tail_low` and `tail_high` show the tails.
#'
#' Chance is a random sample with as many rows as `x`, or with \eqn{1 / \sum w_i^2} if they are
#' weighted. What it is set against depends on the target:
#' * **A separate sample**, such as last month's table: a second random sample, as large as the
#'   target. So the sampling of both tables counts. [mmd_test()] gives p-values for this case.
#' * **A table that holds the rows of `x`**: that table. The sample is drawn without replacement for
#'   a partition, a split, folds, or the result of a search of the target, and with replacement for
#'   a plain table such as `target[rows, ]`.
#' * **A weighted table, the result of a search or a distribution**: the target itself, from which
#'   the sample is drawn with replacement.
#'
#' The values show whether the target holds the rows of `x`. Where nearly all rows have many copies,
#' as in a table of a few categories, they cannot. Then the row names of two plain data frames
#' decide, and any other `x` counts as a subset if the target has enough copies of each row.
#'
#' `smd_random` is exact for a sample of two values, and otherwise takes the mean as normal, which
#' overstates it for a few rows of a very skewed column. `ks_random` allows for ties, by a formula
#' that is mostly within 10% of the truth; it can be 20% low where ties crowd both ends, and high
#' where nearly all rows tie.
#'
#' @param x A table (see [mmdquant-tables]), the result of [mmd_quantize()], a partition, or a
#'   split or folds from rsample. Thinned draws bring their weights. Of folds, the assessment sets
#'   are compared. For the methods, the result of `mmd_balance()`.
#' @param target A table or a distribution from [targets]. A partition, a split and folds have their
#'   own data as the default.
#' @param ... Nothing for `mmd_balance()`, whose options must be named in full. `plot()` passes
#'   graphical parameters to [barplot()].
#' @param weights,target_weights Columns' names, or numeric vectors, with a value of at least 0 for
#'   each row of `x` and of `target`; they need not sum to 1. `NULL` gives equal weights, or those
#'   of a result.
#' @param cols Column names, with or without quotes, or positions in `x`: the columns to compare.
#'   For the result of [mmd_quantize()], the default is the columns that it matched.
#' @return `mmd_balance()` returns a data frame of class `mmd_balance`, with a row for each part and
#'   each numeric column or level. Ids and constant columns are left out.
#' * `column`, `level`, `part`: what is compared. `level` is `NA` for numbers, and `"(missing)"` for
#'   the missing values of any column. A table or a subset is the one part `"x"`.
#' * `smd`: the part's mean less the target's, over the target's standard deviation. A level counts
#'   as a 0/1 column. It is infinite if they differ where the target is constant.
#' * `ks`: the largest gap between the two cumulative distributions.
#' * `smd_random`, `ks_random`: the mean sizes of these two by chance.
#' * `mean`, `target_mean`: the means, or a level's shares. Dates count days and times count
#'   seconds, from 1970.
#' * `tail_low`, `tail_high`: the part's share beyond the target's 2.5% and 97.5% quantiles, over
#'   the target's share there. 1 is a match, and 0 is a tail that was missed. They are `NA` where
#'   the target has nothing beyond.
#'
#' `print()` and `plot()` show the `n` rows that differ most, each for its worst part, and return
#' `x` invisibly. The plot's bars show chance; for unequal parts, that of the smallest.
#' @examples
#' set.seed(1)
#' cars <- transform(mtcars[c("mpg", "hp", "wt", "cyl")], cyl = factor(cyl))
#' balance <- mmd_balance(mmd_quantize(cars, 8), cars)
#' balance
#' plot(balance)
#'
#' # Weights that make the automatic cars stand for the manual ones
#' automatic <- cars[mtcars$am == 0, ]
#' manual <- cars[mtcars$am == 1, ]
#' mmd_balance(automatic, manual, weights = mmd_weights(automatic, manual))
#' @export
mmd_balance <- function(x, target, ..., weights = NULL, target_weights = NULL, cols = NULL) {
  args <- read_arguments("Comparing", optional = "target")
  args$given <- c("kernel", "scale")
  tables <- lapply(read_parts(x, if (!missing(target)) target), balance_parts, args)
  structure(list2DF(bind_columns(tables)), class = c("mmd_balance", "data.frame"))
}

balance_parts <- function(parted, args) {
  check_given(c(target = is.null(parted$target)))
  input <- read_input(parted$x, args, parted$target)
  target <- input$target %||% list(x = draw_target(input$law, 2^15, least = 1024, random = FALSE))
  tables <- read_tables(list(x = input$x, target = target$x), input$law)
  map <- suppressMessages(learn_table_map(tables, target$weights, FALSE), "mmdquant_message")
  used <- sort(unique(map$column))
  if (length(used) == 0L) {
    abort("{.arg x} and {.arg target} have no column that varies, and so nothing to compare.")
  }
  masses <- lapply(parted$parts %||% list(x = seq_len(input$rows)), function(rows) {
    tabulate(rows, input$rows)[input$kept] * (input$weights %||% 1)
  })
  drawn_from <- chance_total(parted, input, tables, map)
  balance <- if (is_sparse(input$x) || is_sparse(target$x)) {
    balance_sparse(tables, map, used, masses, target$weights, drawn_from)
  } else {
    Map(
      balance_column, map$names[used], plain_columns(input$x, map, used),
      plain_columns(target$x, map, used), list(masses), list(target$weights), list(drawn_from)
    )
  }
  bind_columns(balance)
}

# Any `x` as a list of tables, each with its `target` and the rows of any `parts`. If they were
# taken from within the target, `total` counts its rows.
read_parts <- function(x, target) {
  parted <- if (inherits(x, "mmd_partition")) {
    list(partition_parts(x, target))
  } else if (inherits(x, c("rsplit", "three_way_split", "rset"))) {
    rsample_parts(x)
  }
  if (is.null(parted)) {
    within <- inherits(x, "mmd_quantization") && !isTRUE(x$other_target)
    return(list(list(x = x, target = target, total = if (within) as.integer(x$rows))))
  }
  lapply(parted, function(own) {
    within <- is.null(target) || identical(target, own$x)
    c(own, list(target = target %||% own$x, total = if (within) NROW(own$x)))
  })
}

partition_parts <- function(x, target) {
  table <- x[["data"]] %||% target
  if (NROW(table) != length(x$part)) {
    abort("{.arg target} must be the table of {length(x$part)} rows that was partitioned.")
  }
  list(x = table, parts = split(seq_along(x$part), x$part, drop = TRUE))
}

rsample_parts <- function(x) {
  check_installed("rsample")
  if (inherits(x, "rset")) {
    ids <- do.call(paste, unclass(x)[grep("^id[0-9]*$", names(x))])
    parts <- stats::setNames(lapply(x$splits, rsample::complement), ids)
    tables <- lapply(x$splits, `[[`, "data")
    shared <- all(vapply(tables, identical, NA, tables[[1]]))
    alike <- unname(split(seq_along(ids), if (shared) 1L else seq_along(ids)))
    return(lapply(alike, function(at) list(x = tables[[at[1]]], parts = parts[at])))
  }
  parts <- if (inherits(x, "rsplit")) {
    list(training = x$in_id, testing = rsample::complement(x))
  } else {
    testing <- setdiff(seq_len(nrow(x$data)), c(x$train_id, x$val_id))
    list(training = x$train_id, validation = x$val_id, testing = testing)
  }
  list(list(x = x$data, parts = parts))
}
