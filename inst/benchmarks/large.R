# Tables of 100,000 and a million rows, beside twinning and the local pivotal method. Most of its
# half hour goes to twinning's two runs on a million rows in ten dimensions.
source("common.R")
loadNamespace("BalancedSampling") # so that the first case does not time it

pivotal_picker <- function(x, n) BalancedSampling::lpm2(rep(n / nrow(x), nrow(x)), x)

# The same slices score every subset, so ratios are more precise than values.
estimated_against <- function(x) {
  function(rows) {
    mean(vapply(1:4, function(seed) {
      set.seed(seed)
      as.vector(mmd(x[rows, ], x, squared = TRUE, exact = FALSE))
    }, 0))
  }
}

own <- list(
  default = own_picker(), one_thread = own_picker(threads = 1), effort_0 = own_picker(effort = 0)
)

compare <- function(rows, columns, n) {
  x <- normal_table(rows, columns)
  energy <- if (rows <= 1e5) energy_against(x) else estimated_against(x)
  seeds <- if (columns == 2) 1:3 else 1
  # The pivotal method takes hours on a million rows in ten dimensions.
  pivotal <- if (rows * columns < 1e7) {
    score_pickers(list(lpm2 = pivotal_picker), x, n, energy, seeds = 1)
  } else {
    c(lpm2.E = NA, lpm2.seconds = NA)
  }
  c(score_pickers(c(own, twinning = twinning_picker), x, n, energy, seeds), pivotal)
}

save_table(name = "large", for_each_case(run = compare, data.frame(
  rows = rep(c(1e5, 1e6), c(4, 3)), columns = c(2, 2, 10, 10, 2, 2, 10),
  n = c(20000, 1000, 20000, 1000, 200000, 10000, 10000)
)))

save_table(for_each_case(data.frame(rows = 1e6, columns = 10, n = 200000), compare), "largest")
