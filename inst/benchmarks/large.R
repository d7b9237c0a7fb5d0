# Tables of 100,000 and a million rows, beside twinning and the local pivotal method.
source("common.R")
loadNamespace("BalancedSampling") # so that the first case does not time it

pivotal_picker <- function(x, n) BalancedSampling::lpm2(rep(n / nrow(x), nrow(x)), x)

own <- list(
  default = own_picker(), one_thread = own_picker(threads = 1), effort_0 = own_picker(effort = 0)
)

compare <- function(rows, columns, n) {
  x <- normal_table(rows, columns)
  energy <- if (rows <= 1e5) energy_against(x) else estimated_against(x)
  seeds <- if (columns == 2) 1:3 else 1
  c(
    score_pickers(c(own, twinning = twinning_picker), x, n, energy, seeds),
    score_pickers(list(lpm2 = pivotal_picker), x, n, energy, seeds = 1)
  )
}

# On a million rows in ten dimensions twinning takes half an hour, and the pivotal method hours.
save_table(name = "large", for_each_case(run = compare, data.frame(
  rows = rep(c(1e5, 1e6), c(4, 2)), columns = c(2, 2, 10, 10, 2, 2),
  n = c(20000, 1000, 20000, 1000, 200000, 10000)
)))
