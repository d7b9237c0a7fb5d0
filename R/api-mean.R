#' Estimate a mean, with its error bar
#'
#' Estimates the target's mean of an outcome, or a share, from its values at the chosen rows, and
#' says how far off that may be. The usual `sd(y) / sqrt(n)` is often far too wide for rows that
#' were chosen to match.
#'
#' @section What the interval assumes:
#' The rows were chosen before the outcome was seen, and the outcome is a function of the matched
#' columns plus independent noise. The function is taken as a Gaussian process, under a mix of the
#' linear, quadratic, Gaussian, energy and Manhattan kernels that the outcome suggests. The error
#' follows from the rows' MMD under each. The interval cannot know of a spike that no row has hit,
#' and where the rows do not cover the target it is only a guess. It is for the mean over the target
#' as given. For thinned draws that is the chain's mean, so it adds to the chain's own error: sum
#' the squares of the two standard errors. That holds with a `score` too, so there the interval is
#' widened by the score's correction.
#'
#' @section Replicates, skew and shares:
#' A design with `replicates` needs no such model: the standard error comes from the scatter of the
#' replicates' means, and the interval from Student's law. Few replicates make it wide. The model
#' serves after all if runs were lost or sorted by another package, or the target is another, and it
#' is a floor for an outcome with tied values, on which replicates can agree by chance.
#'
#' The interval reaches further on the side of a long tail, as Wilson's does for a share. A share
#' of which nothing was seen gets the exact binomial bound of as many random rows.
#'
#' @param x A subset, a sample, thinned draws, a design, or any table (see [mmdquant-tables]), with
#'   at least 6 rows.
#' @param y A vector, or a matrix or data frame of outcomes, with a row for each row of `x` and no
#'   missing value. Logicals give a share, and a factor or text the share of each level.
#' @param target The table or the [distribution][targets] that `x` stands for. A design needs none.
#' @param level A number from 0.5 to 0.9999: the chance that the interval should cover the mean.
#' @inheritParams mmd
#' @return A data frame with a row for each `outcome`: its `estimate`, which is its weighted mean
#'   over `x`, the standard error `se`, and the `lower` and `upper` end of the interval.
#' @seealso [mmd_effect()] for the arms of a trial, and
#'   `vignette("error-bars", package = "mmdquant")`.
#' @examples
#' set.seed(1)
#' # The number of stations is looked up for only 50 of the 1,000 earthquakes.
#' q <- mmd_quantize(quakes, 50, cols = -stations)
#' mmd_mean(q, q$points$stations, quakes)
#' c(truth = mean(quakes$stations), usual_se = sd(q$points$stations) / sqrt(50))
#'
#' runs <- mmd_design(30, target_uniform(c(a = 0, b = 0), 1), effort = 0)
#' mmd_mean(runs, with(runs, data.frame(wave = sin(3 * a) * b, high = a + b > 1.5)))
#' @export
mmd_mean <- function(x, y, target, ..., level = 0.95, weights = NULL, target_weights = NULL,
                     cols = NULL) {
  args <- read_arguments("Estimating the error", optional = "target")
  target <- if (!missing(target)) target
  domain <- if (inherits(x, "mmd_design")) attr(x, "domain")
  check_given(c(target = is.null(target %||% domain)))
  results <- if (is.null(target)) setdiff(names(x), names(domain))
  input <- read_input(x, args, target %||% domain, unmatched = results)
  y <- read_outcomes(y, input$rows, substitute(y), input$kept)
  weights <- input$weights %||% proportions(rep(1, nrow(y)))
  if (sum(weights > 0) < least_mean_rows) {
    abort(c(
      "{.arg x} must have at least {least_mean_rows} rows with a weight, to give an interval.",
      x = "It has {sum(weights > 0)}.", i = "Choose more rows."
    ))
  }
  # Standardised outcomes keep their digits, whatever their offset and their units.
  size <- apply(y, 2L, function(values) diff(range(values)))
  z <- t((t(y) - colSums(weights * y)) / replace(size, size == 0, Inf))
  replicate <- whole_replicates(x, input, !is.null(target))
  error <- if (!is.null(replicate)) replicate_error(z, replicate)
  # Replicates can agree by chance on an outcome of few values, which the model then backs up.
  modelled <- is.null(replicate) | apply(z, 2L, anyDuplicated) > 0L
  if (any(modelled)) {
    model <- subset_error(x, input, weights, z)
    larger <- modelled & model$se >= (error$se %||% 0)
    error <- Map(function(own, other) ifelse(larger, own, other), model, error %||% model)
  }
  mean_intervals(y, z, weights, size * error$se, error$df, args$level)
}

least_mean_rows <- 6L

# Each run's replicate, if all are whole, count alike, and stand for the target. Otherwise NULL.
whole_replicates <- function(x, input, has_target) {
  replicate <- if (is.null(input$weights)) design_replicates(x)
  runs <- table(replicate)
  if (length(runs) < 2L || any(runs != attr(x, "whole")$size) || !is.null(input$target$weights)) {
    return(NULL)
  }
  if (has_target) {
    domain <- attr(x, "domain")
    points <- replace(input, "x", list(domain[intersect(names(input$x), names(domain))]))
    same <- identical(names(points$x), names(input$x)) && input_mmd(points) < input_mmd(input) / 2
    replicate <- if (same) replicate
  }
  replicate
}

replicate_error <- function(z, replicate) {
  sums <- rowsum(z, replicate) / nrow(z)
  count <- nrow(sums)
  list(se = sqrt(colSums(sums^2) * count / (count - 1)), df = count - 1)
}

# Whatever kernel chose the rows, their coordinates serve the model's own.
subset_error <- function(x, input, weights, z) {
  if (!is_lookup(input$x, input$kernel)) {
    input$kernel <- kernel_energy()
  }
  comparison <- new_comparison(input, search_sample(input, 4 * nrow(z)))
  comparison$bound <- in_range(comparison$bound)
  same <- same_rows(as_fit(x), input, comparison$bound)
  modelled_error(comparison, error_kernels(comparison, weights, same), z)
}

# A number for each row of `bound`, which a chosen row shares with the target's row that it is. The
# repeats of a draw share one too.
same_rows <- function(fit, input, bound) {
  same <- bound$index %||% seq_len(bound$rows)
  own <- seq_along(input$kept)
  at <- length(own) + match(fit$indices[input$kept], input$target$kept)
  if (length(at) != length(own) || anyNA(at) || !has_coordinates(bound)) {
    return(same)
  }
  key <- as.vector(sqrt(seq_len(nrow(bound$values)) + pi) %*% bound$values)
  if (max(abs(key[own] - key[at])) > 1e-9) {
    return(same)
  }
  if (is.null(fit$settings)) {
    same <- cumsum(c(TRUE, diff(key) != 0))
  }
  replace(same, own, same[at])
}

# A skewed outcome's variance grows with its mean m, as se^2 + skew se (m - estimate). The end on
# the side of the tail is where m lies `quantile` such standard errors away.
mean_intervals <- function(y, z, weights, se, df, level) {
  estimate <- colSums(weights * y)
  quantile <- stats::qt((1 + level) / 2, df)
  second <- colSums(weights^2 * z^2)
  lean <- quantile / 2 * ifelse(second > 0, colSums(weights^3 * z^3) / second^1.5, 0)
  share <- colSums(y != 0 & y != 1) == 0
  # A few rows show the skewness of a share, but too little of that of a long tail.
  lean <- lean * (2 - share)
  reach <- function(lean) quantile * se * pmax(lean + sqrt(1 + lean^2), 1)
  ends <- cbind(estimate - reach(-lean), estimate + reach(lean))
  unseen <- share & second == 0
  count <- 1 / sum(weights^2)
  se[unseen] <- 1 / (count + 2)
  ends[unseen, ] <- outer(estimate[unseen], c(-1, 1) * (1 - ((1 - level) / 2)^(1 / count)), `+`)
  ends[share, ] <- clamp(ends[share, ], 0, 1)
  data.frame(
    outcome = colnames(y), estimate, se, lower = ends[, 1], upper = ends[, 2], row.names = NULL
  )
}
