# The result of mmd_quantize(). It is plain data, and `format_version` tells later releases how to
# read a saved one.

# `found` and `fixed` have rows of the `input`.
new_quantization <- function(found, input, comparison, method, fixed = NULL) {
  x <- input$table
  if (is_series(x)) {
    order <- order(found$indices)
    found[c("indices", "weights")] <- list(found$indices[order], found$weights[order])
  }
  shown <- found$indices[spread_rows(length(found$indices), view_rows)]
  rows <- found$indices <- input$kept[found$indices]
  found$points <- if (inherits(x, "dist")) take_distances(x, rows) else take_rows(x, rows)
  found[c("method", "rows")] <- list(method, input$rows)
  found$other_target <- !is.null(comparison$target$measure)
  result <- as_quantization(found, comparison, input$columns, shown)
  result$view$fixed <- if (length(fixed) > 0L) shown %in% fixed
  result
}

# A series keeps its rows in the order of time.
is_series <- function(x) {
  inherits(x, "zoo") || (is.data.frame(x) && any(vapply(x, inherits, NA, "zoo")))
}

as_quantization <- function(found, comparison, columns, shown) {
  found$weights <- found$weights %||% proportions(rep(1, length(found$indices)))
  found$profile <- if (has_coordinates(comparison$bound)) shown_map(comparison)$profile
  fields <- c(
    "indices", "points", "weights", "mmd", "mmd_se", "equivalent_n", "stages", "uncovered",
    "inclusion", "shard", "shards", "method", "rows", "profile", "other_target", "totals", "reserve"
  )
  fields <- without_null(found[fields[fields %in% names(found)]])
  structure(c(fields, fit_fields(comparison, columns, shown)), class = "mmd_quantization")
}

#' Print, summarise, plot or tabulate a subset
#'
#' Methods for the result of [mmd_quantize()], [mmd_merge()] and [mmd_quantize_shards()]. It carries
#' all that they need, so they work after [saveRDS()] and without the table.
#'
#' `print()` says how many random rows the subset is as good as. These are independent draws, with
#' replacement, so there can be more of them than the table has rows.
#'
#' `summary()` adds the MMD after each stage of the search. It also sets the subset beside the table
#' in the first 50 columns: means, standard deviations (with divisor \eqn{n}, as the subset stands
#' for a distribution), missing values, and the shares of each category's five commonest levels.
#' All of them use the weights.
#'
#' `plot()` draws the subset over its target, with at most 2,000 rows of each. A mark's area shows
#' its weight, and fixed rows are ringed.
#' With `which = "columns"` it draws the two distributions of each column: cumulative for
#' numbers, and the shares of the 20 commonest levels for a category. [mmd_balance()] has the
#' figures.
#'
#' | Matched columns | Picture |
#' |---|---|
#' | one column | a histogram over the chosen values; for a category, the shares of both |
#' | two columns | a scatter plot in the table's units; missing values lie at the tick `NA` |
#' | more columns | the first two principal components, of at most 100 columns |
#' | three to eight named in `cols` | a scatter plot of each pair |
#' | distances, a Gram matrix or a list | principal coordinates, from 16 landmark rows |
#'
#' @param x,object An `mmd_quantization`; for the last `print()` method, its summary.
#' @param which A string: plot the `"subset"` over the target, the MMD after each of the
#'   `"stages"`, or the distributions of the `"columns"`.
#' @param cols Names, with or without quotes, or positions among the matched columns: the
#'   columns to plot. A result keeps 50 of them, the most important first, and `which = "columns"`
#'   shows the first 12 by default.
#' @param legend `TRUE` or `FALSE`: draw a legend?
#' @param row.names A character vector of row names, or `NULL` to keep those of the table.
#' @param optional Ignored: column names are never changed.
#' @param ... For `plot()`, graphical parameters. `col`, `pch`, `cex` and `bg` style the chosen
#'   rows, and `background` is the colour of the table. The others, such as `main`, `xlab`, `xlim`
#'   and `asp`, go to [plot.default()], or to [barplot()] for stages and for the panels of
#'   categories. The other methods ignore `...`.
#' @return `print()` and `plot()` return `x`, invisibly.
#'
#' `summary()` returns a list of class `summary.mmd_quantization`, with the `headline` that
#' `print()` shows and three data frames:
#' * `stages`: the result's `stages`, with `gain`, the share of the MMD that each one removed.
#' * `numbers`: for each numeric `column`, its `mean`, `sd` and `missing` share in the table, and
#'   `subset_mean`, `subset_sd` and `subset_missing`. Dates count days and times count seconds, from
#'   1970; `type` tells them from numbers.
#' * `levels`: for each `column` and `level`, its `share` and `subset_share`.
#'
#' The last two are `NULL` where the table has no such columns.
#'
#' `as.data.frame()` returns the chosen rows, followed by `.shard` if there are shards, `.row` (the
#' `indices`) and `.weight`. For distances or a Gram matrix it has only these.
#' @examples
#' set.seed(1)
#' q <- mmd_quantize(iris, 15)
#' q
#' summary(q)
#' head(as.data.frame(q))
#'
#' plot(q, col = q$points$Species, main = "15 irises")
#' plot(q, cols = c("Petal.Length", "Sepal.Width"))
#' plot(q, which = "columns")
#' plot(q, which = "stages")
#' plot(mmd_quantize(faithful, 20))
#' plot(mmd_quantize(precip, 7), xlab = "Rainfall (inches)")
#' @name mmd_quantization
NULL

#' @rdname mmd_quantization
#' @export
print.mmd_quantization <- function(x, ...) {
  writeLines(headline(upgrade_result(x, quiet = TRUE)))
  invisible(x)
}

headline <- function(q) {
  estimated <- q$mmd_se > 0
  c(
    paste0(
      "<mmd_quantization> ", plain_number(length(q$indices)), " of ", counted(q$rows, "row"),
      if (!is.null(q[["shards"]])) paste(" in", counted(q$shards, "shard")),
      if (is_weighted(q)) ", weighted", ", ", format(q$kernel)
    ),
    paste("MMD:", if (estimated) format_estimate(q$mmd, q$mmd_se) else format(q$mmd, digits = 3)),
    if (isTRUE(q$feature_map$dwarfed)) {
      "A few far values dominate the MMD, so it says little about the other rows."
    } else if (is.finite(q$equivalent_n)) {
      draws <- max(1, round(signif(q$equivalent_n, if (estimated) 2 else 3)))
      paste0(
        "The subset is as good as ", if (estimated) "about ", counted(draws, "random row"),
        if (draws > q$rows) ", drawn with replacement", "."
      )
    } else if (estimated) {
      "The subset is closer to the whole than the estimate can measure."
    } else {
      "The subset matches the whole exactly."
    },
    if (!is.null(q$uncovered)) {
      paste0("The candidates cannot cover the target in: ", toString(q$uncovered, width = 200), ".")
    }
  )
}

is_weighted <- function(q) any(q$weights != q$weights[1])

counted <- function(count, noun) paste0(plain_number(count), " ", noun, if (count != 1) "s")

#' @rdname mmd_quantization
#' @export
as.data.frame.mmd_quantization <- function(x, row.names = NULL, optional = FALSE, ...) { # nolint
  added <- c(
    if (!is.null(x[["shard"]])) list(.shard = x$shard), list(.row = x$indices, .weight = x$weights)
  )
  labelled_table(if (!is_stored(x$points, x$kernel)) x$points, added, row.names)
}

# Any table, or NULL, as a data frame with the `added` columns.
labelled_table <- function(points, added, row_names) {
  points <- dense_copy(points, "x", "A data frame", "Use its other fields.")
  table <- if (is.null(points)) {
    data.frame(row.names = seq_along(added[[1]]))
  } else if (has_columns(points)) {
    as.data.frame(points)
  } else {
    list2DF(list(x = if (length(dim(points)) == 1L) as.vector(points) else unname(points)))
  }
  # A table that came from this method already has these names.
  table[utils::tail(make.unique(c(names(table), names(added))), length(added))] <- added
  if (!is.null(row_names)) {
    row.names(table) <- row_names
  }
  table
}
