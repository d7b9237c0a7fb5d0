# What each stage earns on the ten tables, with the path switched off as the control.
source("common.R")

kernels <- list(energy = kernel_energy(), gaussian = kernel_gaussian())
geometric_mean <- function(values) exp(mean(log(values)))

# The textbook baseline, in plain R: each member in turn gives way to its best replacement, until
# none does.
exchange_gaussian <- function(x, rows, bandwidth) {
  squares <- rowSums(x^2)
  column <- function(row) exp((drop(x %*% x[row, ]) - (squares + squares[row]) / 2) / bandwidth^2)
  sum_columns <- function(rows) {
    parts <- split(rows, seq_along(rows) %/% 200)
    Reduce(function(total, part) {
      total + rowSums(kernel_matrix(x, x[part, , drop = FALSE], kernel_gaussian(bandwidth)))
    }, parts, 0)
  }
  cost <- sum_columns(rows) - length(rows) / nrow(x) * sum_columns(seq_len(nrow(x)))
  repeat {
    before <- rows
    for (i in seq_along(rows)) {
      without <- cost - column(rows[i])
      best <- which.min(replace(without, rows[-i], Inf))
      if (without[best] < without[rows[i]] - 1e-10) {
        rows[i] <- best
        cost <- without + column(best)
      }
    }
    if (identical(rows, before)) {
      return(rows)
    }
  }
}

run_stages <- function(x, n, kernel, energy, ...) {
  runs <- vapply(1:5, function(seed) {
    set.seed(seed)
    run <- timed(mmd_quantize(x, n, kernel, ...))
    final <- energy(run$value$indices)
    # On a large table the stages' values are estimates that share their draws.
    stages <- run$value$stages
    before <- final * (stages$mmd[1:2] / run$value$mmd)^2
    c(first = before[1], second = before[2], final = final, seconds = run$seconds)
  }, numeric(4))
  apply(runs, 1, geometric_mean)
}

cases <- merge(subset_cases, data.frame(kernel = names(kernels)))
save_table(name = "stages", for_each_case(cases, function(case, n, kernel) {
  x <- case_table(case)
  greedy <- mmd_quantize(x, n, kernels[[kernel]], method = "greedy")
  energy <- energy_against(x, greedy$kernel)
  run <- function(...) run_stages(x, n, greedy$kernel, energy, ...)
  exchanged <- if (kernel == "gaussian") {
    energy(exchange_gaussian(x, greedy$indices, greedy$kernel$bandwidth))
  } else {
    NA
  }
  c(
    greedy = greedy$mmd^2, greedy_exchange = exchanged,
    default = run(),
    # The path takes about a twentieth of the time, which the control gets as effort.
    no_path = run(effort = 1.05, control = mmd_control(lambda1 = numeric(0)))[3:4],
    stochastic = run(method = "stochastic")
  )
}))
