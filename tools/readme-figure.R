# Draws the README's picture, with the package installed:
#   Rscript tools/readme-figure.R
source("inst/benchmarks/common.R")

mixture <- case_table("mix2")
n <- 50
set.seed(1)
chosen <- mmd_quantize(mixture, n)$points
# Of many random samples, the one with the median MMD is shown.
samples <- replicate(101, mixture[sample(nrow(mixture), n), ], simplify = FALSE)
random <- samples[[order(vapply(samples, mmd, 0, mixture))[51]]]

panel <- function(rows, heading, colour) {
  plot(mixture, asp = 1, axes = FALSE, ann = FALSE, pch = 16, cex = 0.55, col = "#A9BACA")
  points(rows, pch = 21, cex = 1.4, bg = colour, col = "white")
  title(heading, line = 1.5)
  mtext(sprintf("MMD %.3f", mmd(rows, mixture)), line = 0.1, col = "grey30")
}

png("man/figures/subset.png", width = 900, height = 420, res = 110)
par(mfrow = c(1, 2), mar = c(0, 0, 3, 0))
panel(random, paste(n, "random rows"), "#27415A")
panel(chosen, paste(n, "rows by mmd_quantize()"), "#C8331F")
invisible(dev.off())
