# The methods for the result of mmd_balance().

balance_fields <- c(
  "column", "level", "part", "smd", "ks", "smd_random", "ks_random", "mean", "target_mean",
  "tail_low", "tail_high"
)

# Without all its fields, or with no row, it is a plain data frame.
#' @export
`[.mmd_balance` <- function(x, ...) {
  part <- NextMethod()
  whole <- NROW(part) > 0L && all(balance_fields %in% names(part))
  if (is.data.frame(part) && !whole) as.data.frame(part) else part
}

balance_labels <- function(x) paste0(x$column, ifelse(is.na(x$level), "", paste(":", x$level)))

# The row of the worst part, for each of the `n` columns or levels that differ most, in table order.
# A normal column that is shifted by 2.5 d standard deviations has a KS distance of about d.
worst_rows <- function(x, n) {
  order <- order(-pmax(abs(x$smd), 2.5 * x$ks))
  sort(utils::head(order[!duplicated(balance_labels(x)[order])], check_count(n, "n")))
}

#' @rdname mmd_balance
#' @param n A whole number: the most columns and levels to show.
#' @export
print.mmd_balance <- function(x, ..., n = 20) {
  parts <- length(unique(x$part))
  items <- length(unique(balance_labels(x)))
  fixed <- function(values, digits) ifelse(is.na(values), "", formatC(values, digits, format = "f"))
  average <- function(name) fixed(mean(abs(x[[name]][is.finite(x$smd)])), 3)
  writeLines(c(
    paste0(
      "<mmd_balance> ", counted(length(unique(x$column)), "column"),
      if (parts > 1L) paste(" in", counted(parts, "part"))
    ),
    paste0("Mean |SMD| ", average("smd"), ", against ", average("smd_random"), " by chance."),
    paste0("Mean KS ", average("ks"), ", against ", average("ks_random"), " by chance.")
  ))
  worst <- x[worst_rows(x, n), ]
  print_section(c(
    list(Column = balance_labels(worst)), if (parts > 1L) list(`worst part` = worst$part),
    list(smd = fixed(worst$smd, 3), chance = fixed(worst$smd_random, 3)),
    list(ks = fixed(worst$ks, 3), chance = fixed(worst$ks_random, 3)),
    list(`low tail` = fixed(worst$tail_low, 2), `high tail` = fixed(worst$tail_high, 2))
  ))
  if (nrow(worst) < items) {
    writeLines(paste("...", plain_number(items - nrow(worst)), "more, which differ less."))
  }
  absent <- unique(balance_labels(x)[which(!is.na(x$level) & x$mean == 0 & x$target_mean > 0)])
  if (length(absent) > 0L) {
    heading <- if (parts > 1L) "Absent from some part:" else "Absent:"
    writeLines(c("", paste(heading, toString(encodeString(absent), width = 70))))
  }
  invisible(x)
}

#' @rdname mmd_balance
#' @param col A vector with a colour for each part, which is recycled.
#' @param main A string: the title, or `NULL` for none.
#' @export
plot.mmd_balance <- function(x, ..., n = 30, col = NULL, main = NULL) {
  labels <- balance_labels(x)[worst_rows(x, n)]
  parts <- unique(x$part)
  few <- length(parts) %in% 2:6
  col <- col %||% if (few) grDevices::hcl.colors(length(parts), "Dark 3") else chosen_colour
  col <- rep_len(col, length(parts))
  shown <- x[balance_labels(x) %in% labels, ]
  place <- length(labels) + 1L - match(balance_labels(shown), labels)
  labels <- short_labels(labels, 28L)
  old <- graphics::par("mfrow", "cex", "mar", "oma")
  on.exit(graphics::par(old))
  graphics::par(
    mfrow = c(1, 2), mar = c(4, 0.5, 0.5, 1),
    oma = c(0, label_lines(labels), 1.5 + 2 * !is.null(main), 0)
  )
  colours <- col[match(shown$part, parts)]
  draw_gaps(shown$smd, shown$smd_random, place, c(-1, 1), colours, "SMD", ...)
  graphics::axis(2L, rev(seq_along(labels)), labels,
    las = 1, tick = FALSE, gap.axis = -1, cex.axis = line_size()
  )
  draw_gaps(shown$ks, shown$ks_random, place, c(0, 1), colours, "KS distance", ...)
  graphics::title(main, outer = TRUE, line = 1.8)
  names <- if (few) short_labels(parts) else if (length(parts) > 1L) "Parts" else "Observed"
  draw_legend(c(names, "Chance"), "nic",
    col = c(col[seq_along(names)], lighten(background_colour, 0.5)),
    pch = c(rep(19, length(names)), 15)
  )
  invisible(x)
}

# Bars reach as far as chance does on average, to the `sides`. An infinite gap is an arrowhead.
draw_gaps <- function(gap, chance, place, sides, col, label, ..., xlab = label, ylab = "",
                      bty = "n") {
  limits <- sides * max(abs(c(gap, chance))[is.finite(c(gap, chance))], 0.01)
  scales <- list(list(limits = limits), list(limits = range(place) + c(-0.5, 0.5)))
  open_plot(scales, yaxt = "n", xlab = xlab, ylab = ylab, bty = bty, ...)
  chance <- stats::ave(chance, place)
  graphics::rect(sides[1] * chance, place - 0.3, chance, place + 0.3,
    col = lighten(background_colour, 0.5), border = NA
  )
  graphics::abline(v = 0, h = unique(place), col = "grey75", lty = 3)
  pch <- ifelse(is.infinite(gap), ifelse(gap > 0, 62, 60), 19)
  graphics::points(clamp(gap, limits[1], limits[2]), place, col = col, pch = pch)
}
