new_design <- function(runs, kernel, domain) {
  structure(runs, kernel = kernel, domain = domain, class = c("mmd_design", "data.frame"))
}

#' @export
`[.mmd_design` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) new_design(part, attr(x, "kernel"), attr(x, "domain")) else part
}

#' @export
as.data.frame.mmd_design <- function(x, ...) {
  as.data.frame(structure(x, kernel = NULL, domain = NULL, class = "data.frame"), ...)
}

#' Plot a design on its domain
#'
#' Draws the runs over grey points of the target, for each pair of factors. One or two factors get a
#' single panel. Take columns first, as in `plot(design[1:4])`, to see a few of many.
#'
#' A factor gets a logarithmic axis if it is positive, spans more than a factor of 50, and is
#' clearly more even on that scale.
#'
#' @param x A design from [mmd_design()], or some of its rows and at most 12 of its columns.
#' @param ... Graphical parameters, such as `main`, for [pairs()] or [plot()].
#' @param col,pch Vectors: the colours and symbols of the runs, which are recycled.
#' @return `x`, invisibly.
#' @examples
#' set.seed(1)
#' wedge <- target_uniform(c(a = 0, b = 0, c = 0), 1, function(p) p$a + p$b < 1 & p$c > p$a)
#' plot(mmd_design(20, wedge, effort = 0))
#' @export
plot.mmd_design <- function(x, ..., col = "#0B5394", pch = 19) {
  if (!ncol(x) %in% 1:12) {
    abort(c(
      "A plot can show from 1 to 12 factors, and {.arg x} has {ncol(x)}.",
      i = "Choose some, as in {.code plot(x[1:6])}."
    ), "size")
  }
  domain <- attr(x, "domain")
  axes <- lapply(names(x), function(name) plot_axis(x[[name]], domain[[name]], NROW(domain)))
  places <- do.call(cbind, lapply(axes, `[[`, "at"))
  colnames(places) <- names(x)
  is_run <- seq_len(nrow(places)) <= nrow(x)
  panel <- function(x, y, ...) {
    graphics::points(x[!is_run], y[!is_run], col = "grey85", pch = 16, cex = 0.9)
    graphics::points(x[is_run], y[is_run], col = col, pch = pch)
  }
  if (ncol(x) > 2L) {
    plot_pairs(places, axes, panel, ...)
  } else {
    plot_single(places, axes, panel, is_run, ...)
  }
  invisible(x)
}

# Where the runs and then the domain's points lie on one axis, and its `ticks` and `labels`. A
# column that was added to the design has no domain.
plot_axis <- function(runs, domain, size) {
  if (is.null(domain) || is.numeric(runs) != is.numeric(domain)) {
    domain <- runs[rep(NA_integer_, size)]
  }
  if (!is.numeric(runs)) {
    labels <- union(levels(as.factor(domain)), levels(as.factor(runs)))
    band <- (seq_len(size) * sqrt(2)) %% 1 / 2 - 1 / 4
    at <- c(match(as.character(runs), labels), match(as.character(domain), labels) + band)
    return(list(at = at, ticks = seq_along(labels), labels = labels))
  }
  at <- c(runs, domain)
  logged <- suits_logarithm(domain) && all(runs > 0, na.rm = TRUE)
  at <- if (logged) log10(at) else at
  ends <- range(at, finite = TRUE)
  ticks <- if (logged) grDevices::axisTicks(ends, TRUE, nint = 4) else pretty(ends)
  list(at = at, ticks = if (logged) log10(ticks) else ticks, labels = vapply(ticks, format, ""))
}

suits_logarithm <- function(values) {
  lean <- function(x) abs(mean(range(x)) - stats::median(x)) / diff(range(x))
  length(values) > 0L && !anyNA(values) && min(values) > 0 && max(values) > 50 * min(values) &&
    lean(log(values)) < lean(values) / 3
}

draw_axis <- function(side, axis) graphics::axis(side, axis$ticks, axis$labels)

plot_pairs <- function(places, axes, panel, ...) {
  framed <- function(x, y, ...) {
    panel(x, y)
    at <- graphics::par("mfg")
    if (at[1] == at[3]) draw_axis(1L, axes[[at[2]]])
    if (at[2] == 1L) draw_axis(2L, axes[[at[1]]])
  }
  graphics::pairs(places, lower.panel = framed, upper.panel = NULL, xaxt = "n", yaxt = "n", ...)
}

# One factor is drawn against the order of the runs.
plot_single <- function(places, axes, panel, is_run, ..., xlab = colnames(places)[1],
                        ylab = c(colnames(places), "run")[2]) {
  if (ncol(places) == 1L) {
    runs <- seq_len(sum(is_run))
    height <- c(runs, 1 + (seq_len(sum(!is_run)) * sqrt(3)) %% 1 * (length(runs) - 1))
    axes[[2]] <- list(at = height, ticks = pretty(runs), labels = TRUE)
  }
  graphics::plot(
    axes[[1]]$at, axes[[2]]$at,
    type = "n", xaxt = "n", yaxt = "n", xlab = xlab, ylab = ylab, ...
  )
  panel(axes[[1]]$at, axes[[2]]$at)
  draw_axis(1L, axes[[1]])
  draw_axis(2L, axes[[2]])
}
