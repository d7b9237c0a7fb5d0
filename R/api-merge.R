#' Join summaries and new rows into one summary
#'
#' Picks `n` rows that represent all the rows behind some summaries and tables. It keeps a summary
#' up to date as batches arrive, and joins summaries that were made apart. The result is nearly as
#' good as rows picked afresh from all the data, however many merges came before: see
#' `vignette("benchmarks")`. If all the data are still in files, [mmd_quantize_shards()] reads them.
#'
#' Besides its `n` rows, the result keeps running totals of the columns, and a reserve of about
#' `8 * n + 256` weighted rows with all their columns, ids included. The reserve grows at most with
#' the logarithm of the rows seen. It is plain data: save the result with [saveRDS()], and go on
#' another day. To pass on the chosen rows alone, use `points`.
#'
#' @section What can be merged:
#' The kernel, `scale`, `cols` and `importance` are those of the first summary, or the defaults of
#' [mmd_quantize()] if there is none. So to choose them, start with that function. Other summaries
#' must have the same, but for a median bandwidth, which stays that of the first. All need the same
#' columns, in any order, with the same types.
#'
#' Columns are scaled by the totals, so drift, new levels and missing values count as if the table
#' had been whole. Whitening is learnt on the rows at hand, with their weights.
#'
#' A row of a table counts once. To weight rows, give the result of `mmd_quantize(weights =)`.
#' Weights are taken as they are, so they must be on one scale in all summaries. Where a row at hand
#' stands for more than `1 / n` of all, equal weights cannot match. The result then has unequal
#' ones, and a message says so.
#'
#' These give an error:
#' * a summary with `target`, `fixed`, `eligible`, `strata`, `groups` or `limits`, as a merge
#'   would not keep them;
#' * a kernel other than the energy, Gaussian, IMQ or Matern kernel, and a `dist` object;
#' * results of [mmd_sample()] and [mmd_quantize_shards()], and those saved by version 0.2.0 or
#'   earlier, which have no totals.
#'
#' @section The reported MMD:
#' Once some rows are gone, `mmd` is an estimate, and `mmd_se` is above 0. It adds the squared
#' errors of all steps, each measured when it was made and adjusted to today's scales. How these
#' errors are correlated cannot be measured, so `mmd_se` allows for what was seen in streams whose
#' rows were kept. The estimate is usually within 5% under the energy kernel. Under a smooth kernel
#' in few columns it can be off by half, most of all if `n` exceeds the summaries' own.
#'
#' @param ... Tables (see [mmdquant-tables]), results of [mmd_quantize()], and results of this
#'   function. `NULL`s are skipped, so a loop can start with one.
#' @param n A whole number: how many rows to pick. By default, that of the first summary. Until
#'   there are so many rows, all are kept.
#' @param effort A number from 0 to 1,000 that multiplies the work, as in [mmd_quantize()]. The
#'   reserve always gets at least 1, so 0 saves time on days when the chosen rows are not needed.
#' @inheritParams mmd_quantize
#' @return An `mmd_quantization`, as from [mmd_quantize()], for all the rows behind the arguments.
#'   `rows` counts those, and `indices` are positions among them, in the order given. In plots,
#'   the rows that were at hand stand for them.
#' @seealso `vignette("recipes")` for a daily summary.
#' @examples
#' set.seed(1)
#' # A month at a time.
#' kept <- NULL
#' for (month in split(airquality, airquality$Month)) {
#'   kept <- suppressMessages(mmd_merge(kept, month, n = 15))
#' }
#' kept
#' table(airquality$Month[kept$indices])
#'
#' # Summaries that were made apart.
#' parts <- lapply(split(quakes, quakes$depth > 300), mmd_quantize, n = 50)
#' do.call(mmd_merge, parts)
#' @export
mmd_merge <- function(..., n, effort = 1, control = mmd_control()) {
  effort <- option_checks$effort(effort)
  local_context(check_control(control), "Merging")
  given <- merge_arguments(list(...), as.list(substitute(list(...)))[-1])
  settings <- merge_settings(given)
  check_given(c(n = missing(n) && is.null(settings[["n"]])))
  n <- if (missing(n)) settings[["n"]] else check_count(n, "n")
  pool <- pool_pieces(Map(read_piece, given, names(given), list(settings)), settings$first)
  comparison <- pool_comparison(pool, settings)
  bound <- comparison$bound
  error <- pool_error(pool, bound)
  found <- pick_from_pool(pool, comparison, n, effort, control)
  found <- with_pool_error(found, error, bound, comparison$target$weights)
  kept <- thin_reserve(bound, pool$weights, error[names(no_error)], n, effort, control)
  found$reserve <- c(pool_rows(pool, kept$rows), kept[c("weights", "error")], n = n)
  spacing <- row_spacing(bound, kept$rows)
  found$totals <- new_totals(pool$summary, sum(pool$weights), settings$bandwidth, spacing)
  shown <- found$indices[spread_rows(length(found$indices), view_rows)]
  found[c("points", "indices")] <- pool_rows(pool, found$indices)
  found[c("method", "rows", "other_target")] <- list("prox", pool$rows, FALSE)
  as_quantization(found, comparison, settings$columns, shown)
}

# The pool's rows are their own target, but are scaled by the summary of all the rows behind them.
pool_comparison <- function(pool, settings) {
  x <- own_choice(pool$points, settings$columns)
  weights <- unequal_weights(pool$weights)
  points <- table_points(list(x = x), weights, settings$scale, summary = pool$summary)
  bound <- in_range(bind_points(points, settings$kernel, weights))
  table <- list(x = x, weights = weights)
  list(bound = bound, target = row_target(weights), x = x, target_table = table)
}

pick_from_pool <- function(pool, comparison, n, effort, control) {
  count <- length(pool$indices)
  if (n > count && count < pool$summary$rows) {
    abort(c(
      "{.arg n} must be at most the number of rows that the summaries have kept.",
      x = "It is {plain_number(n)}, and they have {plain_number(count)}.",
      i = "Lower {.arg n}, or make larger summaries."
    ))
  }
  if (n > count) {
    inform("Kept all {count} row{?s}, as there are not yet {plain_number(n)}.")
    n <- count
  }
  weights <- comparison$target$weights
  selection <- new_selection(comparison$bound, weights, list(), "prox", effort, control)
  # No row is picked twice, so one that stands for more than 1 / n of the rows needs a weight.
  selection$weighted <- sum(pmax(n * weights - 1, 0)) > 1
  if (selection$weighted) {
    inform(c(
      "Gave the {n} rows unequal weights, as some must stand for more than their share.",
      i = "For equal weights, lower {.arg n} or make the summaries of the largest tables larger."
    ))
  }
  pick_rows(selection, n)
}
