# The solvers of the relaxed problem, on one thread.

source("common.R")
options(mmdquant.threads = 1)

kernels <- list(energy = kernel_energy(), gaussian = kernel_gaussian(1))
mixture <- case_table("mix2")
set.seed(1)
uneven <- stats::rexp(nrow(mixture))

# The result of mmd_solve(), with its `seconds`.
solve_timed <- function(...) {
  run <- timed(suppressMessages(mmd_solve(...)))
  c(run$value, seconds = run$seconds)
}

# Time to a residual of 1e-8 from the same start. The sparse problems have the lambda1 that gives
# 50 rows; the convex ones have none, and uneven row weights.
race <- function(kernel, problem) {
  sparse <- problem != "convex" && problem != "convex, clustered"
  set.seed(1)
  sized <- mmd_solve(mixture, size = 50, kernel = kernels[[kernel]], solver = "newton")
  lambda1 <- if (sparse) sized$lambda1 else 0
  lambda2 <- switch(problem, "sparse, clustered" = 1e-6 * lambda1, "convex, clustered" = 1e-7, 0)
  median_of_seeds(function() {
    start <- stats::runif(nrow(mixture), 0.8, 1.2)
    fits <- lapply(c(newton = "newton", gradient = "gradient"), function(solver) {
      solve_timed(
        mixture, lambda1, lambda2, kernels[[kernel]],
        cap = if (problem == "sparse, capped") 1 / 40 else 1, start = start, solver = solver,
        weights = if (!sparse) uneven, control = mmd_control(tol = 1e-8, max_iter = 50000)
      )
    })
    figures <- lapply(fits, `[`, c("seconds", "iterations", "residual"))
    c(unlist(figures), speedup = fits$gradient$seconds / fits$newton$seconds)
  })
}

races <- expand.grid(
  problem = c("sparse", "sparse, capped", "sparse, clustered", "convex", "convex, clustered"),
  kernel = names(kernels), stringsAsFactors = FALSE
)
save_table(for_each_case(races[2:1], race), "solver-newton")

# The weight that the stochastic solver misplaces, on a convex problem.
approach <- function(kernel, iterations) {
  run <- function(...) {
    rows <- 1:200
    solve_timed(quakes[rows, ], 0, 1e-6, kernels[[kernel]], weights = uneven[rows], ...)
  }
  set.seed(1)
  exact <- run()
  noisy <- run(solver = "stochastic", control = mmd_control(max_iter = iterations, tol = 0))
  c(
    misplaced = sum(abs(noisy$weights - exact$weights)) / 2,
    excess_objective = noisy$objective / exact$objective - 1
  )
}

runs <- expand.grid(iterations = 10^(2:4), kernel = names(kernels), stringsAsFactors = FALSE)
save_table(for_each_case(runs[2:1], approach), "solver-stochastic")

# The difference of a long and a short run leaves out the set-up and the scoring. Below 4,097 rows
# the solver would also test for convexity.
iteration_cost <- function(kernel, rows) {
  x <- normal_table(rows, 10)
  seconds <- function(iterations) {
    control <- mmd_control(max_iter = iterations, tol = 0, features = 64)
    solve_timed(
      x, 1, 1e-3 / rows^2, kernels[[kernel]], solver = "stochastic", control = control
    )$seconds
  }
  more <- max(10, 2e6 / rows)
  each <- (seconds(1 + more) - seconds(1)) / more
  c(seconds_an_iteration = each, nanoseconds_a_row = 1e9 * each / rows)
}

sizes <- expand.grid(rows = 10^(4:6), kernel = names(kernels), stringsAsFactors = FALSE)
save_table(for_each_case(sizes[2:1], iteration_cost), "solver-iteration")

# The support at the first guess 1.3 n E(n), at the corrected lambda1, and at that lambda1 again
# from a new start.
sparsity <- function(case, n) {
  x <- case_table(case)
  support <- function(fit) sum(fit$weights > 0)
  set.seed(1)
  guess <- 1.3 * n * mmd_quantize(x, n, method = "greedy")$mmd^2
  sized <- solve_timed(x, size = n, solver = "newton")
  c(
    guess = guess, support_at_guess = support(solve_timed(x, guess, solver = "newton")),
    lambda1 = sized$lambda1, support = support(sized),
    support_again = support(solve_timed(x, sized$lambda1, solver = "newton")),
    seconds = sized$seconds
  )
}

wanted <- expand.grid(
  n = c(20, 50, 120, 300), case = unique(subset_cases$case)[1:5], stringsAsFactors = FALSE
)
save_table(for_each_case(wanted[2:1], sparsity), "solver-sparsity")

# The violation is how much faster the objective rises with some weight that may sink than with some
# weight that may rise, from the Gram matrix in plain R.
path_events <- function(case, kernel, n) {
  x <- case_table(case)
  set.seed(1)
  run <- timed(mmd_path(x, if (n > 1) n, kernels[[kernel]], size = 100))
  path <- run$value
  weights <- coef(path)
  slopes <- 2 * (kernel_matrix(x, kernel = kernels[[kernel]]) %*% (weights - 1 / nrow(x)) -
    sweep(weights, 2, path$lambda1, `*`))
  sinking <- apply(replace(slopes, weights == 0, -Inf), 2, max)
  rising <- apply(replace(slopes, weights >= 1 / n, Inf), 2, min)
  c(
    events = length(path$size) - 1, jumps = sum(path$event == "jump"), seconds = run$seconds,
    largest_violation = max(0, sinking - rising)
  )
}

paths <- expand.grid(
  n = c(1, 50), kernel = names(kernels), case = c("mix2", "quakes"), stringsAsFactors = FALSE
)
save_table(for_each_case(paths[3:1], path_events), "solver-path")
