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
  rows <- match(balance_labels(shown), labels)
  labels <- short_labels(labels, 28L)
  names <- if (few) short_labels(parts) else if (length(parts) > 1L) "Parts" else "Observed"
  key <- list(
    legend = c(names, "Chance"), col = c(col[seq_along(names)], lighten(background_colour, 0.5)),
    pch = c(rep(19, length(names)), 15)
  )
  colours <- col[match(shown$part, parts)]
  # Bars reach as far as chance does on average, in the part where that is furthest.
  draw_gaps <- function(gap, chance, signed, label, ..., xlab = label) {
    bars <- stats::setNames(as.vector(tapply(chance, rows, max)), if (signed) labels)
    draw_bars(bars, gap, rows, ..., signed = signed, col = colours, xlab = xlab)
  }
  with_panels(2L, main, key, left = label_lines(labels), {
    draw_gaps(shown$smd, shown$smd_random, TRUE, "SMD", ...)
    draw_gaps(shown$ks, shown$ks_random, FALSE, "KS distance", ...)
  })
  invisible(x)
}
