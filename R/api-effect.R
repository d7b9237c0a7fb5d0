#' Estimate and test the differences between the arms of a trial
#'
#' Compares the mean outcome of each part of a random partition with that of the first, adjusted for
#' the matched columns and the strata. A t test does not know that the parts were matched, so its
#' interval is too wide. This one draws the partition again, many times and in the same way, and
#' sees how large a difference chance alone gives.
#'
#' @section What the answer means:
#' The effect is the mean, over the rows that were divided, of what a row's outcome would be in one
#' part less what it would be in the first. The interval holds each effect that a randomisation test
#' would not reject, so it leaves out 0 just when the p-value is at most `1 - level`. P-values are
#' two-sided, and are not adjusted for the number of outcomes or parts.
#'
#' No model of the outcome is assumed. A ridge regression on the matched columns only removes
#' noise, as far as they predict it. With two parts and up to about 270 rows or 200 groups, the
#' test is exact for an effect that is the same in every row. It makes 199 to 999 draws, or more for
#' a high `level`, and no p-value is below one over their number plus one. Three cases are close
#' approximations, which `vignette("benchmarks")` measures:
#' * An effect that varies from row to row. The interval then tends to be too wide.
#' * More parts. The effects of the others are taken off at their estimates.
#' * Larger tables. A few draws give the spread of the difference, and the t distribution the rest.
#'
#' Groups count as the units that were randomised. Rows that were `assigned` are left out, since
#' nothing says that chance put them there. If a part has no events of a binary outcome, or nothing
#' else, the interval is widened to the rates at which that is plausible, whatever the p-value.
#'
#' The partition holds the seed of the draws, so the answer is the same every time.
#'
#' @param partition An `mmd_partition`, from [mmd_partition()] with `random = TRUE`. Each part needs
#'   three rows or groups, and a 95% interval needs about eight in all. To compare with another part
#'   than the first, apply [relevel()] to its `part`.
#' @param y A vector, or a matrix or data frame of outcomes, with a value for each row of the table
#'   that was divided, in its order. Logicals give a share, and factors and text one for each level.
#'   Outcomes may be missing only in rows that were `assigned` or are in no part.
#' @param ... Must be empty.
#' @param level A number from 0.5 to 0.9999: the confidence level of the intervals.
#' @return A data frame with a row for each `outcome` and each `part` but the first. It has the
#'   `estimate` of that part's mean less the first's, its standard error `se`, the interval from
#'   `lower` to `upper`, and the `p_value` of no effect.
#' @seealso `vignette("error-bars", package = "mmdquant")`
#' @examples
#' set.seed(1)
#' arms <- mmd_partition(swiss, c(control = 1, programme = 1), cols = -Fertility)
#'
#' # Suppose that the programme lowers fertility by 5.
#' fertility <- swiss$Fertility - 5 * (arms$part == "programme")
#' mmd_effect(arms, fertility)
#' t.test(fertility ~ relevel(arms$part, "programme"))$conf.int
#'
#' mmd_effect(arms, data.frame(fertility, high = fertility > 70), level = 0.9)
#' @export
mmd_effect <- function(partition, y, ..., level = 0.95) {
  args <- read_arguments("Drawing partitions")
  scheme <- read_scheme(partition)
  alpha <- 1 - args$level
  rows <- randomised_rows(partition)
  y <- read_outcomes(y, length(partition$part), substitute(y), rows$number)
  check_part_sizes(rows$part, levels(partition$part), !is.null(scheme$rules$item))
  trial <- with_own_seed(scheme$seed, redraw_trial(scheme, rows, alpha))
  found <- lapply(seq_len(ncol(y)), function(j) column_effects(trial, y[, j], rows$item, alpha))
  others <- levels(partition$part)[-1L]
  data.frame(
    outcome = rep(colnames(y), each = length(others)), part = rep(others, ncol(y)),
    do.call(rbind, found),
    row.names = NULL
  )
}

read_scheme <- function(partition) {
  if (!inherits(partition, "mmd_partition")) {
    abort(c(
      "{.arg partition} must be the result of {.fn mmd_partition}.",
      x = "It is {describe(partition)}."
    ))
  }
  if (is.null(partition[["scheme"]])) {
    abort(c(
      "{.arg partition} must have been drawn at random, for a test to rest on chance.",
      x = "It was made with {.code random = FALSE}, or by mmdquant 0.2.0.",
      i = "For outcomes that are in already, fit a model with the matched columns, as by {.fn lm}."
    ))
  }
  upgrade_result(partition)$scheme
}

# The rows that chance assigned: the `number` of each in the table, its place among those `matched`,
# and its `item` among the free ones. With them come the `part` of each such item, and the `level`
# that each of the scheme's parts has now.
randomised_rows <- function(partition) {
  scheme <- partition$scheme
  kept <- which(!is.na(partition$part))
  part <- as.integer(partition$part)[kept]
  level <- part[match(seq_len(scheme$count), scheme$part)]
  if (!identical(level[scheme$part], part) || !setequal(level, seq_len(nlevels(partition$part))) ||
    nlevels(partition$part) != scheme$count) {
    abort(c(
      "{.arg partition} must have each row in the part that it drew.",
      x = "Its {.field part} has been changed in more than the names or the order of its levels."
    ))
  }
  item <- match(scheme$rules$item %||% seq_along(kept), scheme$free)
  matched <- which(!is.na(item))
  if (length(matched) < length(kept)) {
    inform("Leaving out the {length(kept) - length(matched)} row{?s} that {?was/were} assigned.")
  }
  list(
    number = kept[matched], matched = matched, item = item[matched], level = level,
    part = part[match(seq_along(scheme$free), item)]
  )
}

check_part_sizes <- function(part, labels, grouped) {
  counts <- tabulate(part, length(labels))
  if (min(counts) < 3L) {
    abort(c(
      "{.arg partition} has too few {if (grouped) 'groups' else 'rows'} for an interval.",
      x = "Each part needs 3 that were placed at random, but part
           {.val {quoted(labels[which.min(counts)])}} has {min(counts)}."
    ), "size")
  }
}

# Shifts and scales an outcome, so that no square overflows and rounding error has a known size.
column_effects <- function(trial, values, item, alpha) {
  half <- max(values) / 2 - min(values) / 2
  scaled <- if (half > 0) (values / 2 - min(values) / 2) / half else 0 * values
  found <- outcome_effects(trial, as.vector(rowsum(scaled, item)), alpha)
  sized <- colnames(found) != "p_value"
  found[, sized] <- if (half > 0) found[, sized] * half * 2 else 0
  if (all(values == 0 | values == 1)) {
    found <- widen_for_shares(found, trial, rowsum(values, item), alpha)
  }
  found
}
