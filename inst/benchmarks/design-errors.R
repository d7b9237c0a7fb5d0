# The error of a mean from the default design, over that from as many random runs, on every kind of
# target. It needs DiceKriging, and the last release's library in MMDQUANT_RELEASE.
source("common.R")
source("design-integrands.R")

# A kind has a `target`, `points` of it that owe nothing to the package, and `to_cube`, which takes
# each input to the range from 0 to 1.
kind_of <- function(kind, d) {
  cube <- sobol(2^16, d)
  laws <- rep_len(c("norm", "exp", "unif", "lnorm"), d)
  each_law <- function(prefix, x) {
    vapply(seq_len(d), function(j) match.fun(paste0(prefix, laws[j]))(x[, j]), x[, 1])
  }
  allows <- function(p) p[, 1] + p[, 2] < 1.4 & (p[, 1] - 0.3)^2 + (p[, d] - 0.4)^2 > 0.04
  sigma <- 0.5^abs(outer(seq_len(d), seq_len(d), "-"))
  # Gamma variables with a common part
  skewed <- function(u) stats::qgamma(u[, -1], 2) + stats::qexp(u[, 1])
  switch(kind,
    box = list(target = unit_cube(d), points = cube, to_cube = identity),
    marginals = list(
      target = do.call(target_marginals, stats::setNames(
        lapply(paste0("q", laws), match.fun), paste0("x", seq_len(d))
      )),
      points = each_law("q", cube), to_cube = function(x) each_law("p", x),
      # The exponential of a lognormal input has no mean, and the points miss nearly all the
      # variance of its fourth power.
      undefined = if ("lnorm" %in% laws) c("growth", "fourth powers")
    ),
    constrained = list(
      target = target_uniform(numeric(d), 1, allows), points = cube[allows(cube), ],
      to_cube = identity
    ),
    mixture = list(
      target = target_mixture(numeric(d + 1)), to_cube = function(x) stats::pbeta(x, 1, d),
      points = proportions(stats::qexp(sobol(2^16, d + 1)), 1)
    ),
    normal = list(
      target = target_normal(numeric(d), sigma), points = stats::qnorm(cube) %*% chol(sigma),
      to_cube = stats::pnorm
    ),
    sampler = list(
      target = target_sampler(function(m) skewed(matrix(stats::runif(m * (d + 1)), m))),
      points = skewed(sobol(2^16, d + 1)), to_cube = function(x) stats::pgamma(x, 3)
    )
  )
}

# A function from a list of designs to each integrand's root mean square error, over random runs'.
error_ratios <- function(kind) {
  standard <- attributes(scale(kind$points))
  values <- function(x) {
    u <- kind$to_cube(unname(as.matrix(x)))
    z <- scale(x, standard$`scaled:center`, standard$`scaled:scale`)
    cbind(
      vapply(cube_integrands, function(f) as.double(f(u)), u[, 1]),
      vapply(standard_integrands, function(f) as.double(f(z)), u[, 1])
    )
  }
  all <- values(kind$points)
  function(designs) {
    errors <- vapply(designs, function(x) colMeans(values(x)) - colMeans(all), all[1, ])
    ratios <- sqrt(nrow(designs[[1]]) * rowMeans(errors^2)) / apply(all, 2, stats::sd)
    ratios[!names(ratios) %in% kind$undefined]
  }
}

geometric_mean <- function(x) exp(mean(log(x)))

summarise <- function(ratios) {
  list(typical = geometric_mean(ratios), worst = max(ratios), on = names(which.max(ratios)))
}

with_previous <- function(...) in_release(with_seeds, ...)

with_seeds <- function(make, seeds, ...) {
  lapply(seeds, function(seed) {
    set.seed(seed)
    as.data.frame(make(...))
  })
}

design <- function(n, target, effort = 0.1) mmdquant::mmd_design(n, target, effort = effort)

sizes <- data.frame(d = c(2, 4, 8, 20), n = c(20, 32, 40, 100))
kinds <- c("box", "marginals", "constrained", "mixture", "normal", "sampler")
cases <- merge(sizes, data.frame(target = kinds))[c("target", "d", "n")]
save_table(for_each_case(cases, function(target, d, n) {
  set.seed(99)
  kind <- kind_of(target, d)
  ratios <- error_ratios(kind)
  c(summarise(ratios(with_seeds(design, 1:16, n, kind$target))),
    previous = summarise(ratios(with_previous(design, 1:4, n, kind$target)))[1:2]
  )
}), "design-errors")

# Boxes beside shifted Sobol points, which are at their best when n is a power of two. Some
# integrands are then exact, so an error counts as at least 1% of random runs'.
boxes <- data.frame(
  d = c(2, 2, 4, 4, 8, 8, 8, 20, 20), n = c(20, 64, 32, 50, 40, 80, 256, 100, 256)
)
save_table(for_each_case(boxes, function(d, n) {
  set.seed(99)
  ratios <- error_ratios(kind_of("box", d))
  own <- ratios(with_seeds(design, 1:16, n, unit_cube(d)))
  peer <- ratios(with_seeds(sobol, 1:100, n, d))
  c(summarise(own), over_Sobol = geometric_mean(pmax(own, 0.01) / pmax(peer, 0.01)))
}), "design-boxes")

# The errors of single replicates of 20 runs, and how often the t interval from five covers the
# truth.
save_table(for_each_case(data.frame(target = kinds, d = 8), function(target, d) {
  set.seed(99)
  kind <- kind_of(target, d)
  runs <- mmd_design(4000, kind$target, replicates = 200)
  parts <- split(as.data.frame(runs), attr(runs, "replicate"))
  flow <- function(x) mean(borehole(kind$to_cube(as.matrix(x))[, 1:8]))
  errors <- vapply(parts, flow, 0) - flow(kind$points)
  covers <- function(five) abs(mean(five)) < stats::qt(0.975, 4) * stats::sd(five) / sqrt(5)
  covered <- mean(replicate(4000, covers(sample(errors, 5))))
  c(summarise(error_ratios(kind)(parts)), covered = covered)
}), "design-replicates")

# The root mean square error of DiceKriging's default model of the borehole function.
set.seed(99)
test <- data.frame(sobol(4096, 8))
truth <- borehole(as.matrix(test))
surface_error <- function(runs) {
  names(runs) <- names(test)
  fit <- DiceKriging::km(~1, runs, borehole(as.matrix(runs)), control = list(trace = FALSE))
  sqrt(mean((DiceKriging::predict(fit, test, "UK", se.compute = FALSE)$mean - truth)^2))
}
save_table(for_each_case(data.frame(n = c(40, 80)), function(n) {
  errors <- lapply(list(design = with_seeds, previous = with_previous), function(designs) {
    vapply(designs(design, 1:40, n, unit_cube(8)), surface_error, 0)
  })
  means <- vapply(errors, mean, 0)
  ratio <- means[[1]] / means[[2]]
  c(means, ratio = ratio, se = ratio * sqrt(sum(vapply(errors, stats::var, 0) / means^2) / 40))
}), "design-surface")

# The squared wrap-around discrepancy in the plane.
fibonacci <- c(13, 21, 34, 55, 89, 144, 233, 377, 610, 987, 1597)
lattices <- data.frame(n = fibonacci[-1], step = fibonacci[-length(fibonacci)])
save_table(for_each_case(lattices, function(n, step) {
  set.seed(1)
  runs <- mmd_design(n, unit_cube(2), kernel_discrepancy("wraparound"))
  lattice <- (outer(seq_len(n), c(1, step)) %% n + 0.5) / n
  squared <- vapply(list(design = runs, lattice = lattice), discrepancy, 0, "wraparound", TRUE)
  c(squared, ratio = squared[[1]] / squared[[2]])
}), "design-lattice")
