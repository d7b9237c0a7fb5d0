# Splits and folds beside twinning and rsample, the cost of constraints, groups beside the last
# release, and the tolerance.
#   Rscript splits.R [TABLE...]
# The tables are splits, folds, constraints, groups and tolerance. The default is all.
source("common.R")
wanted <- function(names) length(commandArgs(TRUE)) == 0L || any(names %in% commandArgs(TRUE))
report <- function(table, name) if (wanted(name)) save_table(table, name)

tables <- list(
  satellite = get(utils::data("Satellite", package = "mlbench")),
  diamonds = as.data.frame(ggplot2::diamonds),
  # A sixth of `creatinine` is missing, and `chapter` is for all who lived.
  flchain = survival::flchain
)
outcomes <- c(satellite = "classes", diamonds = "price", flchain = "death")

# twinning codes factors by Helmert contrasts, so E is also given in the distances that it sees.
energies <- lapply(tables[wanted(c("splits", "folds"))], function(data) {
  coded <- if (anyNA(data)) function(rows) NA else energy_against(twinning:::data_format(data))
  list(E = energy_against(data), E_helmert = coded)
})

# Each method returns the rows of its test sets, and is scored by the worst.
compare <- function(case, methods) {
  # twinning refuses missing values.
  methods <- methods[!(startsWith(names(methods), "twinning") & anyNA(tables[[case]]))]
  cbind(case, for_each_case(data.frame(method = names(methods)), function(method) {
    median_of_seeds(seeds = if (case == "diamonds") 1 else 1:3, function() {
      run <- timed(suppressMessages(methods[[method]](tables[[case]], outcomes[[case]])))
      worst <- vapply(energies[[case]], function(energy) max(vapply(run$value, energy, 0)), 0)
      c(worst, seconds = run$seconds)
    })
  }))
}

compare_all <- function(methods) do.call(rbind, lapply(names(tables), compare, methods))

test_set <- function(split) list(rsample::complement(split))
report(compare_all(list(
  "mmd_split, margins" = function(data, outcome) test_set(mmd_split(data, 0.8)),
  "mmd_split, joint" = function(data, outcome) test_set(mmd_split(data, 0.8, match = "joint")),
  twinning = function(data, outcome) list(twinning::twin(data, 5)),
  "rsample, strata" = function(data, outcome) {
    test_set(rsample::initial_split(data, 0.8, strata = !!outcome))
  }
)), "splits")

test_sets <- function(folds) lapply(folds$splits, rsample::complement)
multiplet <- function(strategy) {
  function(data, outcome) split(seq_len(nrow(data)), twinning::multiplet(data, 10, strategy))
}
report(compare_all(list(
  "mmd_vfold, margins" = function(data, outcome) test_sets(mmd_vfold(data, 10)),
  "mmd_vfold, joint" = function(data, outcome) test_sets(mmd_vfold(data, 10, match = "joint")),
  "twinning, strategy 1" = multiplet(1), "twinning, strategy 3" = multiplet(3),
  "rsample, strata" = function(data, outcome) {
    test_sets(rsample::vfold_cv(data, 10, strata = !!outcome))
  }
)), "folds")

rule_sets <- function(x, n) {
  set.seed(1)
  rows <- nrow(x)
  # Neighbours in the first column go together, in groups of about five.
  groups <- ceiling(rank(x[, 1], ties.method = "random") / 50) * 10 + sample(10, rows, TRUE)
  open <- (stats::runif(max(groups)) < 0.6)[groups]
  fixed <- sample(which(open), ceiling(n / 20))
  rules <- list(fixed = fixed, eligible = open, strata = x[, 2], groups = groups)
  c(
    list(none = list()), lapply(stats::setNames(nm = names(rules)), function(name) rules[name]),
    list(
      "100 strata" = list(strata = factor(groups %% 100)), "all but groups" = rules[1:3],
      all = rules
    )
  )
}

rule_cases <- data.frame(
  case = c("quakes", "satellite", "letter", "diamonds", "gauss10, large"),
  n = c(100, 1287, 200, 539, 20000)
)
rule_table <- function(case) if (grepl("large", case)) normal_table(2e5, 10) else case_table(case)

constraint_cost <- function(case, n) {
  x <- rule_table(case)
  sets <- rule_sets(x, n)
  table <- for_each_case(data.frame(rules = names(sets)), function(rules) {
    median_of_seeds(function() {
      run <- timed(suppressMessages(do.call(mmd_quantize, c(list(x, n), sets[[rules]]))))
      c(E = run$value$mmd^2, seconds = run$seconds)
    })
  })
  cbind(case, n, table, time_ratio = table$seconds / table$seconds[1])
}
report(do.call(rbind, Map(constraint_cost, rule_cases$case, rule_cases$n)), "constraints")

pick_groups <- function(x, n, groups) {
  runs <- repeated(if (nrow(x) < 5000) 25 else 5, function() {
    suppressMessages(mmd_quantize(x, n, groups = groups))$mmd^2
  })
  c(E = mean(unlist(runs$values)), seconds = runs$seconds)
}
report(for_each_case(rule_cases, function(case, n) {
  x <- rule_table(case)
  groups <- rule_sets(x, n)$all$groups
  own <- in_process(pick_groups, x, n, groups)
  c(own, over_release = own / in_release(pick_groups, x, n, groups))
}), "groups")

# `fewest` is the least n whose default run meets the tolerance. Every n from 85% of the search's
# answer is tried, and the scan goes on downwards for as long as its lowest n meets it.
fewest_rows <- function(x, tolerance, found) {
  meets <- function(n) n >= 1 && mmd_quantize(x, n)$mmd <= tolerance
  n <- floor(0.85 * found)
  while (meets(n)) n <- floor(0.9 * n)
  while (!meets(n)) n <- n + 1
  n
}

report(for_each_case(
  data.frame(
    case = c("mix2", "mix2", "quakes", "quakes", "gauss10", "satellite"),
    tolerance = c(0.1, 0.03, 0.2, 0.05, 0.15, 0.1)
  ),
  function(case, tolerance) {
    x <- case_table(case)
    set.seed(1)
    run <- timed(mmd_quantize(x, tolerance = tolerance))
    n <- length(run$value$indices)
    c(
      mmd = run$value$mmd, n = n, fewest = fewest_rows(x, tolerance, n), seconds = run$seconds,
      seconds_given_n = timed(mmd_quantize(x, n))$seconds
    )
  }
), "tolerance")
