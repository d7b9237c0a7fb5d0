#' Pick the n rows that best represent a table
#'
#' Finds `n` distinct, equally weighted rows of `x` whose distribution is as close as it can get,
#' in maximum mean discrepancy ([mmd()]) and column by column, to that of all rows. The problem is
#' NP-hard, so no global minimum is promised.
#'
#' The rows are not a probability sample: some are almost never chosen, so a survey's estimators and
#' intervals do not apply. [mmd_sample()] draws one, and [mmd_mean()] gives an error bar for either.
#'
#' @section Columns, tails and spread:
#' The energy distance hardly sees one column's tails, or how far rows lie from the centre. So under
#' the energy kernel the search also matches each column's own distribution, that of the distance
#' from the centre, the means and the second moments. Past 200 columns, or 64 sparse ones, it adds
#' only the distance from the centre. This raises the MMD by about 3%, and more with very heavy
#' tails. `control = mmd_control(margins = 0)` minimises the MMD alone, as do other kernels, `dist`
#' objects, `method = "greedy"` and `n = 1`.
#'
#' Every `mmd` in the result is the kernel's own, without those terms. So it may rise a little from
#' one stage to the next.
#'
#' @section Stages:
#' `greedy` takes one best row after another. `path` relaxes small parts of the subset to weights,
#' and raises a penalty until they are a subset again. `anneal` and `exchange` swap rows, first at
#' random and then only downhill. The result's `stages` shows what each earned, and
#' `vignette("method")` explains them.
#'
#' With `limits`, `prices` takes the place of `path`, and a last stage, `limits`, meets them
#' exactly. A large table is sampled and cut into blocks, so that time is nearly linear in its rows:
#' see `vignette("large-data")`.
#'
#' @section Another target:
#' With `target`, the rows of `x` are only the candidates. Columns are standardised by the target,
#' so the result's `mmd` is `mmd(q, target)`. A distribution is matched through a
#' quasi-random sample of it. Strata that name columns of the target get its shares; any others keep
#' those of `x`.
#'
#' A message names the columns in which the candidates cannot cover the target: where a part of it
#' that is due a row lies beyond their range or levels. If there are none, it names those where the
#' chosen rows' mean is further off than 99 in 100 random samples of the target would be, unless
#' `fixed`, `groups` or `limits` force the choice.
#'
#' @section Rules:
#' `fixed`, `eligible`, `strata`, `groups` and `limits` go together in any combination, and with
#' `weights` or `target` and with `tolerance`. The MMD is always that between all the chosen rows
#' and the whole target, so the free rows make up for what the rules force. Rules that cannot all be
#' kept give an error of class `mmdquant_error_rules`, which names them.
#'
#' **Strata.** A stratum's share is its part of the total weight. Whole numbers that all repeat, as
#' those of sites or pairs do, are labels. Other numbers, dates and times are cut at their
#' quartiles, unless they have at most five values; use [factor()] to keep more apart.
#' Missing values are a stratum of their own. A rare class is never pooled with another. If it is
#' due less than one row it may get none, and a message says so.
#'
#' **Groups.** The number of rows is as near `n` as any choice of whole groups comes. One fixed row
#' fixes its group, and one row that is not eligible rules any other group out. Size comes first,
#' then the strata, then the MMD; if the strata are met only roughly, a message says so. There may
#' be at most 10,000 strata. Groups are exchanged by an annealed search of their own.
#'
#' Texts in `strata` or `groups` that differ only by case or surrounding space are merged, with a
#' message; a factor's levels are not.
#'
#' @section Unequal weights:
#' With `equal_weights = FALSE`, two more stages follow. `weights` gives the chosen rows their best
#' weights, as [mmd_weights()] does. `reweigh` then exchanges rows, and judges each exchange with
#' the best weights for it. So the result is never worse than choosing and then weighting. Weights
#' gain only a few per cent with the energy kernel, and much with a smooth kernel at a larger `n`:
#' see `vignette("weights")`.
#'
#' The rules are about rows, not weights: a stratum gets its share of the rows. With `groups`,
#' `limits` or `method = "greedy"`, rows are chosen as for equal weights and then weighted. A row
#' that adds nothing, such as a fixed one, gets a weight near `1e-12 / n`. Where the weights of all
#' rows together would take more than some seconds (from about 10,000 of a million rows), there is
#' no `weights` stage, and each block of the table is weighted alone.
#'
#' @section Order:
#' With `ordered = TRUE` the same rows come in an order in which the first k are a good subset for
#' every k, so that work on them can stop anywhere. Their squared MMD is about a quarter above that
#' of k rows picked for the purpose. In one or two columns, or under a smooth kernel, the gap can be
#' larger, though they still beat random rows.
#'
#' Fixed rows come first, with the rest of their groups. Each group stays together, and strata take
#' turns by their shares. `limits` and unequal weights hold only for all `n` rows.
#'
#' @section Tolerance:
#' With `tolerance`, the search is repeated for a dozen or so sizes, and the smallest subset within
#' it is returned. The MMD does not fall steadily with `n`, so a slightly smaller one may exist.
#' Where the MMD is estimated, it must be within the tolerance by two standard errors. The MMD has
#' no natural scale: to find yours, see what [mmd()] gives for a sample that you would accept.
#'
#' @param x A vector, matrix or data frame with a row for each point, or an earlier result: see
#'   [mmdquant-tables]. Some [kernels] also take a [dist] object, a Gram matrix or a list.
#' @param n A whole number: how many rows to pick. Give either this or `tolerance`.
#' @param kernel A [kernel][kernels].
#' @param ... Nothing: the options that follow must be named in full.
#' @param method A string. `"prox"` runs every stage of the search. `"stochastic"` does too, with
#'   random features in place of the exact gradients of the path. `"greedy"` is the plain baseline:
#'   it takes one best row after another, always from the whole table, so its time grows with the
#'   square of the number of rows. `groups` need the default, and `limits` cannot go with
#'   `"stochastic"`.
#' @param weights A column's name, or a numeric or logical vector, with a value of at least 0 for
#'   each row; `NULL` for equal weights. They say how much each row counts in what is matched.
#' @param scale `TRUE` or `FALSE`: standardise the columns, as [scale()] does? The string `"whiten"`
#'   removes their correlations too, as suits spectra. `"unit"` gives each row length 1 instead, as
#'   suits embeddings and counts. Distances, a Gram matrix and discrepancy kernels are not scaled.
#' @param effort A number from 0 to 1,000 that multiplies the work: 0 is the quickest good answer,
#'   and 10 is close to the best. It counts work, never seconds, so `set.seed()` fixes the result.
#' @param control Expert settings, from [mmd_control()].
#' @param fixed Row numbers, or a logical vector with a value for each row: rows that must be in.
#'   They count in `n`.
#' @param eligible Row numbers, a logical vector with a value for each row, or the name of such a
#'   column: the only rows that may be picked, besides the `fixed` ones. All rows remain the target.
#' @param strata The names of one or more columns of `x`, with or without quotes, or a vector with a
#'   value for each row. Each stratum, or combination, gets its share of the rows, rounded up or
#'   down.
#' @param groups A column's name, or a vector with a value for each row. Rows
#'   with the same value are picked together or not at all.
#' @param tolerance A number above 0, in place of `n`: the largest MMD that will do.
#' @param cols Column names, with or without quotes, or positions: the columns to match, as in
#'   `c(a, b)` or `-id`. `NULL` takes all but those that describe the rows, such as the column of
#'   `weights`: see [mmdquant-tables]. The result keeps every column.
#' @param importance A named numeric vector, such as `c(price = 10)`, that multiplies these columns
#'   once they are standardised. The others get 1, and 0 leaves one out: see [mmdquant-tables].
#' @param target What to match in place of `x` itself: a table with the same columns, a distribution
#'   from [targets], or anything else that [mmd()] takes as its `target`.
#' @param target_weights The name of a column of `target`, or a numeric vector, with a value of at
#'   least 0 for each of its rows; `NULL` for equal weights.
#' @param limits An [mmd_limit()] or a list of them: bounds on totals and counts over the chosen
#'   rows.
#' @param equal_weights `TRUE` or `FALSE`: must each row count the same? See Unequal weights.
#' @param ordered `TRUE` or `FALSE`: put the rows in an order that can be cut anywhere? See Order.
#' @return A list of class `mmd_quantization`, with these fields:
#' * `indices`: `n` distinct row numbers of `x`, increasing; for `"greedy"`, in the order chosen,
#'   after any fixed rows. With `groups` they are increasing, and their number may differ from `n`.
#'   `ordered = TRUE` gives its own order.
#' * `points`: those rows, in the class and units of `x`.
#' * `weights`: `1 / n` for each, or with `equal_weights = FALSE` positive numbers that sum to 1.
#' * `mmd`, `mmd_se`: the MMD to the whole table, and its standard error, which is 0 unless the
#'   table is so large that the MMD is estimated.
#' * `equivalent_n`: how many independent draws from the table would match it as well, on average.
#' * `stages`: a data frame with the `mmd` after each `stage` and the `seconds` that it took.
#' * `uncovered`: the columns in which the candidates cannot cover the `target`, if there are any.
#' * `kernel`, `method`, `rows`: the kernel with the bandwidth used, the method, and the number of
#'   rows of `x`.
#' @seealso [mmd_quantization] for the methods; [mmd_merge()] to add new rows; [mmd_split()] and
#'   [mmd_thin()] for test sets and for a sampler's draws.
#' @examples
#' set.seed(1)
#' q <- mmd_quantize(quakes, 100)
#' q
#' head(q$points)
#'
#' # Two flowers are at the lab already, the smallest cannot go, and each species gets its share.
#' q <- mmd_quantize(iris, 12, fixed = 1:2, eligible = iris$Sepal.Length > 4.5, strata = Species)
#' table(q$points$Species)
#'
#' # Magnitude matters most, and the stations not at all.
#' summary(mmd_quantize(quakes, 20, importance = c(mag = 5, stations = 0)))
#'
#' # Whole trees, with all their measurements.
#' mmd_quantize(Loblolly, 24, groups = Seed)
#'
#' # A queue that can be cut anywhere.
#' head(mmd_quantize(iris, 30, ordered = TRUE)$points)
#'
#' # As few rows as do as well as a random sample of 50.
#' mmd_quantize(faithful, tolerance = mmd(faithful[sample(272, 50), ], faithful))
#' @export
mmd_quantize <- function(x, n, kernel = kernel_energy(), ...,
                         method = c("prox", "stochastic", "greedy"), weights = NULL, scale = TRUE,
                         effort = 1, control = mmd_control(), fixed = NULL, eligible = NULL,
                         strata = NULL, groups = NULL, tolerance = NULL, cols = NULL,
                         importance = NULL, target = NULL, target_weights = NULL, limits = NULL,
                         equal_weights = TRUE, ordered = FALSE) {
  args <- read_arguments("Picking rows", optional = "n")
  n <- if (!missing(n)) n
  tolerance <- check_tolerance(tolerance, n)
  input <- read_input(x, args, target)
  check_own_target(input$roles$weights, target)
  ordered <- check_ordered(ordered, input$table)
  comparison <- new_comparison(input, search_sample(input, check_count(n %||% 256, "n")))
  n <- if (is.null(tolerance)) check_size(n, length(input$kept))
  rules <- extend_rules(read_rules(input, fixed, limits), input, comparison)
  check_method(args$method, args$control, rules)
  bound <- if (is.null(input$law)) comparison$bound else in_range(comparison$bound)
  weights <- comparison$target$weights
  selection <- new_selection(bound, weights, rules, args$method, args$effort, args$control)
  selection$weighted <- !check_flag(equal_weights, "equal_weights")
  found <- if (is.null(tolerance)) pick_rows(selection, n) else pick_within(selection, tolerance)
  inform_strata(found$indices, selection$strata, rules$strata)
  found <- judge_against_target(found, input, comparison, rules)
  found <- if (ordered) order_picks(selection, found) else found
  found$totals <- table_totals(input, comparison, found$indices, rules)
  new_quantization(found, input, comparison, args$method, rules$fixed)
}

check_own_target <- function(weights, target) {
  if (!is.null(weights) && !is.null(target)) {
    abort(c(
      "{.arg weights} makes the rows their own target, so it cannot go with {.arg target}.",
      i = "To weight the target's rows, use {.arg target_weights}."
    ))
  }
}

check_ordered <- function(ordered, x) {
  if (check_flag(ordered, "ordered") && is_series(x)) {
    abort(c(
      "{.code ordered = TRUE} cannot go with a {.cls zoo} series, which keeps the order of time.",
      i = "Convert it with {.fn as.data.frame}."
    ))
  }
  ordered
}

check_size <- function(n, rows) {
  n <- check_count(n, "n")
  if (n > rows) {
    abort(c(
      "{.arg n} must be at most the number of rows, since no row is picked twice.",
      x = "It is {plain_number(n)}, and there {cli::qty(rows)}{?is/are} {rows} row{?s}."
    ))
  }
  n
}

# The path is the only stage that `method = "stochastic"` and the penalties act on. Groups and
# limits are met without it.
check_method <- function(method, control, rules = list()) {
  rules <- c(groups = !is.null(rules$groups), limits = !is.null(rules$limits))
  asked <- c(
    "method = \"stochastic\"" = method == "stochastic", lambda1 = length(control$lambda1) > 0L,
    ratio = !is.null(control$ratio), "method = \"greedy\"" = method == "greedy" & rules[["groups"]]
  )
  cancels <- c(
    rules, "method = \"greedy\"" = method == "greedy",
    "lambda1 = numeric(0)" = identical(control$lambda1, numeric(0))
  )
  if (any(asked) && any(cancels)) {
    abort(c(
      "{.code {names(which(asked))[1]}} cannot go with {.code {names(which(cancels))[1]}}, under
       which it would have no effect.",
      i = "Leave one of them out."
    ))
  }
}
