# A view as a picture, in base graphics. No graphical parameter is left changed.

chosen_colour <- "#C8331F"
background_colour <- "#8CA3B8"

# `weights` has a value for each chosen row, and sets the area of its mark; a row at 0 has none.
# The other arguments are the user's, and those in `...` go to plot.default().
draw_view <- function(view, weights = NULL, ..., col = chosen_colour, pch = 19, cex = NULL,
                      bg = NA, background = background_colour, xlab = NULL, ylab = NULL) {
  shown <- view_coordinates(view)
  axes <- Map(new_axis, shown$background, shown$chosen)
  weights <- weights %||% rep(1, nrow(shown$chosen))
  cex <- cex %||% min(1.2, max(0.25, 3.2 / sum(weights > 0)^0.28))
  cex <- cex * pmin(sqrt(weights / mean(weights[weights > 0])), 4)
  xlab <- xlab %||% shown$labels[1]
  if (length(axes) == 1L) {
    marks <- draw_histogram(
      axes[[1]], weights, background,
      xlab = xlab, ylab = ylab %||% "Share of rows", ...
    )
  } else {
    places <- Map(place_rows, axes, c(0.7548777, 0.5698403))
    open_plot(axes, xlab = xlab, ylab = ylab %||% shown$labels[2], ...)
    graphics::points(
      places[[1]]$background, places[[2]]$background,
      pch = 16, cex = if (view$background > 300L) 0.55 else 0.8, col = lighten(background, 0.25)
    )
    marks <- list(x = places[[1]]$chosen, y = places[[2]]$chosen)
  }
  graphics::points(marks, pch = pch, col = col, bg = bg, cex = replace(cex, weights == 0, NA))
}

# Mixed with white, since some devices have no transparency.
lighten <- function(colour, share) {
  grDevices::rgb(t(grDevices::col2rgb(colour) * (1 - share) + 255 * share), maxColorValue = 255)
}

# Numeric places for the values of one column. A missing value is one more level of a factor, and
# has a place of its own below all numbers.
new_axis <- function(background, chosen) {
  column <- c(background, chosen)
  axis <- list(column = column)
  if (is.factor(column)) {
    column <- addNA(column, ifany = TRUE)
    axis$levels <- paste(as_utf8(levels(column)))
  }
  places <- as.double(column)
  known <- is.finite(places)
  axis$span <- if (any(known)) range(places[known]) else c(0, 0)
  if (!all(known)) {
    axis$gap <- axis$span[1] - if (diff(axis$span) > 0) diff(axis$span) / 10 else 1
    places[!known] <- axis$gap
  }
  behind <- seq_along(background)
  c(axis, list(
    background = places[behind], chosen = places[-behind],
    limits = range(places) + if (is.factor(column)) c(-0.5, 0.5) else 0
  ))
}

# Rows of one level are fanned out by multiples of an irrational `step`, not by R's generator.
place_rows <- function(axis, step) {
  lapply(axis[c("background", "chosen")], function(places) {
    places + if (is.null(axis$levels)) 0 else 0.6 * ((seq_along(places) * step) %% 1 - 0.5)
  })
}

open_plot <- function(scales, ..., xlim = scales[[1]]$limits, ylim = scales[[2]]$limits,
                      axes = TRUE, xaxt = "s", yaxt = "s", bty = "l", las = NULL, type = NULL) {
  graphics::plot.default(
    xlim, ylim,
    type = "n", xlim = xlim, ylim = ylim, axes = axes, xaxt = "n", yaxt = "n", bty = bty, ...
  )
  style <- list(...)
  style <- c(style[grep("^(cex|col|font)\\.axis$|^(family|mgp|tcl)$", names(style))], las = las)
  for (side in which(axes & c(xaxt, yaxt) != "n")) {
    for (ticks in axis_ticks(scales[[side]], side)) {
      do.call(graphics::axis, c(list(side), ticks, style))
    }
  }
}

axis_ticks <- function(axis, side) {
  if (!is.null(axis$levels)) {
    at <- spread_rows(length(axis$levels), 50L)
    return(list(list(at = at, labels = axis$levels[at])))
  }
  ticks <- list(at = graphics::axTicks(side))
  if (inherits(axis$column, c("Date", "POSIXct")) && !all(is.na(axis$column))) {
    times <- pretty(axis$column)
    ticks <- list(at = as.double(times), labels = attr(times, "labels"))
  }
  if (is.null(axis$gap)) {
    return(list(ticks))
  }
  clear <- ticks$at > (axis$gap + axis$span[1]) / 2
  list(lapply(ticks, `[`, clear), list(at = axis$gap, labels = "NA"))
}

# Returns where the marks go: under the bars for numbers, and at their level's share for a factor.
draw_histogram <- function(axis, weights, colour, ...) {
  if (is.null(axis$levels)) {
    bins <- min(40, ceiling(sqrt(length(axis$background))))
    width <- if (diff(axis$span) > 0) diff(axis$span) / bins else max(1, abs(axis$span) / 10)
    centres <- c(axis$gap, axis$span[1] + width * (seq_len(bins) - 0.5))
    if (diff(axis$span) == 0) centres <- c(axis$gap, axis$span[1])
  } else {
    width <- 0.8
    centres <- seq_along(axis$levels)
  }
  bin <- findInterval(axis$background, centres[-1] - diff(centres) / 2) + 1L
  share <- tabulate(bin, length(centres)) / length(bin)
  heights <- if (is.null(axis$levels)) {
    rep(-0.04 * max(share), length(weights))
  } else {
    stats::ave(weights, axis$chosen, FUN = sum) / sum(weights)
  }
  axis$limits <- range(axis$limits, centres - width / 2, centres + width / 2)
  open_plot(list(axis, list(limits = range(0, share, heights))), ...)
  graphics::rect(
    centres - width / 2, 0, centres + width / 2, share,
    col = lighten(colour, 0.4), border = "white"
  )
  list(x = axis$chosen, y = heights)
}
