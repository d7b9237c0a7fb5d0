#' @rdname mmd_quantization
#' @export
plot.mmd_quantization <- function(x, which = c("subset", "stages"), ...) {
  if (check_choice(which, "which", c("subset", "stages")) == "subset") {
    draw_view(x$view, NULL, ...)
  } else {
    draw_stages(x$stages, ...)
  }
  invisible(x)
}

draw_stages <- function(stages, ..., col = chosen_colour, pch = 19, cex = 1.2, bg = NA,
                        background = background_colour, xlab = "Stage", ylab = "MMD") {
  at <- seq_len(nrow(stages))
  across <- list(levels = stages$stage, limits = range(at) + c(-0.5, 0.5))
  open_plot(list(across, list(limits = range(stages$mmd))), xlab = xlab, ylab = ylab, ...)
  graphics::lines(at, stages$mmd, col = background, lwd = 2)
  graphics::points(at, stages$mmd, col = col, pch = pch, cex = cex, bg = bg)
}
