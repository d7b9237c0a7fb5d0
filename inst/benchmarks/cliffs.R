# Looks for cliffs: calls that take ten times as long as their neighbours. Those are the calls of
# the same size and effort that differ only in the rule, or only in the kernel and the table.
#   Rscript cliffs.R [SEED]
# Another SEED draws other tables and rules, and then nothing is saved.
source("common.R")
given_seed <- as.integer(commandArgs(trailingOnly = TRUE)[1])

shapes <- list(
  normal = function(x) x,
  clusters = function(x) exp(x) + 20 * sample(0:2, nrow(x), TRUE, c(0.7, 0.25, 0.05)),
  ties = function(x) round(x)
)
kernels <- list(energy = kernel_energy(), gaussian = kernel_gaussian(), matern = kernel_matern())

random_labels <- function(x, count) factor(sample(ceiling(count), nrow(x), TRUE))
groups_of <- function(x, size) ceiling(rank(x[, 1], ties.method = "random") / size / runif(1, 1, 2))
budget <- function(x, n, share) mmd_limit(stats::runif(nrow(x)), max = share * n / 2)
quotas <- function(label, n) {
  counts <- diff(round(cumsum(c(0, table(label))) * n / length(label)))
  mmd_limit(label, counts, counts)
}

rules <- list(
  none = function(x, n) list(),
  fixed = function(x, n) list(fixed = order(x[, 1])[seq_len(n / 2)]),
  eligible = function(x, n) list(eligible = rank(x[, 1], ties.method = "random") > 0.4 * nrow(x)),
  strata = function(x, n) list(strata = random_labels(x, n / 3)),
  weights = function(x, n) list(weights = stats::rexp(nrow(x))^3),
  target = function(x, n) list(target = x[sample(nrow(x), nrow(x) / 2), ] + 0.5),
  "small groups" = function(x, n) list(groups = random_labels(x, nrow(x) / 3)),
  "large groups" = function(x, n) list(groups = groups_of(x, n / 6)),
  "groups and strata" = function(x, n) {
    list(groups = groups_of(x, 3), strata = random_labels(x, 8))
  },
  budget = function(x, n) list(limits = budget(x, n, 0.7)),
  "mean of a column" = function(x, n) {
    highest <- mean(sort(x[, 1], decreasing = TRUE)[seq_len(n)])
    list(limits = mmd_limit(x[, 1], min = n * (0.6 * mean(x[, 1]) + 0.4 * highest)))
  },
  quotas = function(x, n) {
    list(limits = list(quotas(cut(rank(x[, 1]), 3), n), quotas(random_labels(x, 5), n)))
  },
  "caps on sites" = function(x, n) list(limits = mmd_limit(random_labels(x, 0.7 * n), max = 2)),
  "groups and budget" = function(x, n) {
    list(groups = random_labels(x, nrow(x) / 3), limits = budget(x, n, 0.9))
  }
)

sizes <- data.frame(
  rows = c(90, 600, 1000, 3000, 3000, 20000), columns = c(3, 2, 10, 2, 6, 3),
  n = c(20, 360, 50, 750, 100, 2000)
)
calls <- merge(sizes, expand.grid(
  effort = 0:1, shape = names(shapes), kernel = names(kernels), rule = names(rules),
  stringsAsFactors = FALSE
))
calls$seed <- seq_len(nrow(calls)) + 1e4 * sum(given_seed, na.rm = TRUE)

# The time of a call that is refused counts too.
seconds_of <- function(rows, columns, n, effort, shape, kernel, rule, seed) {
  x <- shapes[[shape]](normal_table(rows, columns, seed))
  arguments <- c(list(x, n, kernels[[kernel]], effort = effort), rules[[rule]](x, n))
  arguments$control <- mmd_control(threads = 1)
  run <- function() {
    tryCatch(suppressMessages(do.call(mmd_quantize, arguments)), mmdquant_error_rules = identity)
  }
  sum(system.time(run(), gcFirst = FALSE)[1:2], 0.001)
}

time_calls <- function(at) do.call(mapply, c(seconds_of, calls[at, names(formals(seconds_of))]))
over_neighbours <- function() {
  usual <- function(...) {
    stats::ave(calls$seconds, calls[c(names(sizes), "effort", ...)], FUN = stats::median)
  }
  calls$seconds / pmin(usual("rule"), usual("shape", "kernel"))
}

calls$seconds <- time_calls(TRUE)
# A collection of garbage can look like a cliff.
slow <- which(over_neighbours() > 4)
calls$seconds[slow] <- pmin(calls$seconds[slow], time_calls(slow))
calls$ratio <- over_neighbours()
print(utils::head(calls[order(-calls$ratio), ], 20), row.names = FALSE)

if (is.na(given_seed)) {
  save_table(for_each_case(data.frame(rule = names(rules)), function(rule) {
    ratio <- calls$ratio[calls$rule == rule]
    c(calls = length(ratio), median = stats::median(ratio), worst = max(ratio))
  }), "cliffs")
}
