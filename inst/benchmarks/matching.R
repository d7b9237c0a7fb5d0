# Other targets, ineligible regions and limits, each beside a plain call in the same run.
#   Rscript matching.R [PATTERN]
# PATTERN picks among the tables, and then nothing is saved.
source("common.R")
wanted <- commandArgs(trailingOnly = TRUE)

report <- function(name, table) {
  if (length(wanted) == 0L) save_table(table, name) else if (grepl(wanted, name)) print(table)
}

# The mean E and the median seconds of several calls: more of them on a small table.
picks <- function(energy, x, ...) {
  pick <- function() suppressMessages(mmd_quantize(x, ..., scale = FALSE))$indices
  runs <- repeated(if (nrow(x) < 5000) 15 else 3, pick)
  c(E = mean(vapply(runs$values, energy, 0)), seconds = runs$seconds)
}

# The target is half as many shifted rows, or all rows where only those of one half are eligible.
uncovered <- function(rows, case, columns, n) {
  x <- normal_table(rows, columns)
  half <- case == "half ineligible"
  target <- if (half) x else normal_table(rows / 2, columns, seed = 5)
  target[, 1] <- target[, 1] + switch(case, "shift of 0.5" = 0.5, "shift of 2" = 2, 0)
  rule <- if (half) list(eligible = x[, 1] > 0) else list(target = target)
  energy <- energy_to(x, target)
  plain <- picks(length, if (half) x else rbind(x, target), n)
  own <- do.call(picks, c(list(energy, x, n), rule))
  rule <- c(rule, method = "greedy", scale = FALSE)
  greedy <- suppressMessages(do.call(mmd_quantize, c(list(x, n), rule)))
  c(
    own, over_greedy = own[["E"]] / energy(greedy$indices),
    over_plain_seconds = own[["seconds"]] / plain[["seconds"]]
  )
}

target_cases <- merge(
  data.frame(rows = c(1000, 1e5, 1e5), n = c(100, 200, 1000)),
  expand.grid(
    columns = c(2, 10), case = c("shift of 0.5", "shift of 2", "half ineligible"),
    stringsAsFactors = FALSE
  )
)
report("targets", for_each_case(target_cases[order(target_cases$rows), ], uncovered))

limited <- function(case, n, limit) {
  x <- case_table(case)
  set.seed(1)
  cost <- stats::runif(nrow(x))
  labels <- list(cut(x[, 1], c(-Inf, -0.5, 0.5, Inf)), sample(letters[1:5], nrow(x), TRUE))
  limits <- if (limit == "budget") {
    mmd_limit(cost, max = 0.7 * n * mean(cost))
  } else {
    lapply(labels, function(label) {
      counts <- diff(round(cumsum(c(0, table(label))) * n / nrow(x)))
      mmd_limit(label, counts, counts)
    })
  }
  energy <- energy_against(x)
  found <- picks(energy, x, n, limits = limits) / picks(energy, x, n)
  c(over_free_E = found[["E"]], over_free_seconds = found[["seconds"]])
}

report("limits", for_each_case(
  merge(subset_cases[c(2:6, 9:10), ], data.frame(limit = c("quotas", "budget"))), limited
))

# Controls of the lalonde data that match the treated.
report("lalonde", local({
  data <- MatchIt::lalonde
  columns <- c("age", "educ", "race", "married", "nodegree", "re74", "re75")
  treated <- data[data$treat == 1, columns]
  controls <- data[data$treat == 0, columns]
  nearest <- MatchIt::matchit(stats::reformulate(columns, "treat"), data)$weights[data$treat == 0]
  chosen <- lapply(c(30, 60, 90, 120, 185), function(n) {
    set.seed(1)
    suppressMessages(mmd_quantize(controls, n, target = treated))$points
  })
  chosen <- c(chosen, list(controls[nearest > 0, ]))
  do.call(rbind, Map(function(method, rows) {
    data.frame(
      method,
      n = nrow(rows), E = mmd(rows, treated, squared = TRUE),
      largest_smd = max(abs(mmd_balance(rows, treated)$smd))
    )
  }, rep(c("mmd_quantize()", "MatchIt, nearest"), c(5, 1)), chosen))
}))
