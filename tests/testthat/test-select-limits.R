# A problem with random rules, and one to three limits that some subset nearly meets.
limited_problem <- function(rows, n, grouped = FALSE) {
  problem <- list(x = random_rows(rows), n = n, scale = FALSE)
  witness <- sample(rows, n)
  problem$limits <- lapply(seq_len(sample(3, 1)), function(i) {
    if (runif(1) < 0.5) {
      cost <- if (runif(1) < 0.5) sample(9, rows, TRUE) else rexp(rows) + problem$x[, 1]
      total <- sum(cost[witness]) + sample(-2:1, 1)
      return(mmd_limit(cost, min = total - sample(c(0, 1, Inf), 1), max = total))
    }
    label <- sample(c("a", "b", "c"), rows, TRUE)
    counts <- table(factor(label)[witness]) + sample(c(0, 0, 0, 0, 1), length(unique(label)), TRUE)
    mmd_limit(label, min = counts - sample(0:1, 1), max = counts[1])
  })
  c(problem, Filter(Negate(is.null), list(
    fixed = if (runif(1) < 0.3) witness[1], strata = if (runif(1) < 0.3) sample(2, rows, TRUE),
    eligible = if (runif(1) < 0.3) union(witness, sample(rows, 0.8 * rows)),
    target = if (runif(1) < 0.3) random_rows(20) + 0.5,
    groups = if (grouped) sample(rep_len(seq_len(rows / 2), rows))
  )))
}

# For each subset, which is a column of 0s and 1s.
keeps_limits <- function(limits, subsets) {
  Reduce(`&`, lapply(limits, function(limit) {
    if (is.numeric(limit$by)) {
      totals <- colSums(subsets * limit$by)
      return(totals >= limit$min - 1e-9 & totals <= limit$max + 1e-9)
    }
    counts <- rowsum(subsets, limit$by)
    colSums(counts[names(limit$min), , drop = FALSE] < limit$min) == 0 &
      colSums(counts[names(limit$max), , drop = FALSE] > limit$max) == 0
  }))
}

keeps_all <- function(problem, subsets) {
  rows <- seq_len(nrow(subsets))
  kept <- keeps_limits(problem$limits, subsets) &
    colSums(subsets[problem$fixed, , drop = FALSE]) == length(problem$fixed) &
    colSums(subsets[!rows %in% (problem$eligible %||% rows), , drop = FALSE]) == 0
  if (!is.null(problem$groups)) {
    return(kept & colSums(rowsum(subsets, problem$groups) == 1) == 0)
  }
  strata <- problem$strata %||% rep(1, length(rows))
  due <- problem$n * c(table(strata)) / length(rows)
  kept & colSums(abs(rowsum(subsets, strata) - due) >= 1 - 1e-9) == 0
}

expect_clash <- function(code, pattern) expect_refusal(code, pattern, "mmdquant_error_rules")

attempt <- function(problem, ...) {
  tryCatch(
    suppressMessages(do.call(mmd_quantize, c(problem, list(...)))),
    mmdquant_error_rules = function(error) NULL
  )
}

test_that("small problems are refused only if brute force fails, and else reach its optimum", {
  subsets <- apply(utils::combn(14, 4), 2L, tabulate, 14)
  met <- 0
  for (seed in 1:60) {
    set.seed(seed)
    problem <- limited_problem(14, 4, grouped = seed %% 4 == 0)
    if (!is.null(problem$groups)) {
      problem[c("strata", "eligible")] <- NULL
    }
    feasible <- subsets[, keeps_all(problem, subsets), drop = FALSE]
    q <- attempt(problem, control = pure_search())
    expect_identical(is.null(q), ncol(feasible) == 0L, info = seed)
    if (is.null(q)) next
    met <- met + 1
    expect_true(keeps_all(problem, cbind(tabulate(q$indices, 14))), info = seed)
    target <- problem$target %||% problem$x
    errors <- rbind(feasible / 4, matrix(-1 / nrow(target), nrow(target), ncol(feasible)))
    best <- min(-colSums(errors * plain_distances(rbind(problem$x, target)) %*% errors))
    expect_close(q$mmd^2, best, 1e-8)
  }
  expect_gt(met, 20)
  expect_lt(met, 55)
})

test_that("limits on larger tables are met together with every rule, or refused", {
  met <- 0
  for (seed in 1:12) {
    set.seed(seed)
    rows <- c(300, 3000, 12000)[seed %% 3 + 1]
    problem <- limited_problem(rows, rows %/% 25, grouped = seed %% 4 == 0)
    q <- attempt(problem, effort = 0)
    if (is.null(q)) next
    met <- met + 1
    expect_subset(q$indices, problem$n, rows)
    expect_true(keeps_all(problem, cbind(tabulate(q$indices, rows))), info = seed)
  }
  expect_gte(met, 8)
})

test_that("a budget and quotas on two margins cost little", {
  set.seed(1)
  x <- random_rows(4000, 4)
  cost <- runif(4000)
  first <- sample(letters[1:4], 4000, TRUE)
  second <- ifelse(x[, 1] > 0.3, "east", "west")
  quota <- function(label) {
    counts <- diff(round(cumsum(c(0, table(label))) / 40))
    mmd_limit(label, counts, counts)
  }
  free <- mmd_quantize(x, 100)$mmd^2
  for (limits in list(list(mmd_limit(cost, max = 35)), list(quota(first), quota(second)))) {
    q <- mmd_quantize(x, 100, limits = limits)
    expect_true(keeps_limits(limits, cbind(tabulate(q$indices, 4000))))
    expect_lt(q$mmd^2, 1.15 * free)
    expect_identical(q$stages$stage, c("greedy", "prices", "anneal", "exchange", "limits"))
  }
})

test_that("limits that clash are named, and no others", {
  set.seed(1)
  x <- data.frame(size = rnorm(3000), town = sample(c("a", "b"), 3000, TRUE), wage = runif(3000))
  x$travel <- ifelse(x$town == "a", 10, 1)
  limits <- list(
    mmd_limit("wage", max = 60), mmd_limit("town", min = c(a = 50)), mmd_limit("travel", max = 549)
  )
  error <- expect_error(mmd_quantize(x, 100, limits = limits), class = "mmdquant_error_rules")
  expect_match(conditionMessage(error), "No subset.*town.*travel")
  expect_no_match(conditionMessage(error), "wage")
  limits[[3]]$max <- 550
  expect_identical(sum(mmd_quantize(x, 100, limits = limits, effort = 0)$points$travel), 550)
  expect_clash(mmd_quantize(x, 100, limits = mmd_limit("town", min = 51)), "No subset")
})

test_that("a limit that is neither met nor proved impossible says so", {
  set.seed(1)
  even <- mmd_limit(2 * sample(20, 200, TRUE), 401, 401)
  expect_clash(mmd_quantize(rnorm(200), 20, limits = even), "not proved impossible")
})

test_that("limits take columns, labels in any case, numbers as labels and logical values", {
  set.seed(1)
  pick <- function(...) mmd_quantize(mtcars, 8, limits = mmd_limit(...), effort = 0)$points
  expect_identical(sum(pick("cyl", min = c("6" = 5))$cyl == 6), 5L)
  expect_identical(sum(pick(mtcars$am == 1, max = 1)$am), 1)
  expect_identical(sum(pick(c("Auto", "Manual")[mtcars$am + 1], min = c(manual = 7))$am), 7)
  for (method in c("greedy", "prox")) {
    q <- mmd_quantize(mtcars, 8, limits = mmd_limit("hp", max = 800), method = method)
    expect_lte(sum(q$points$hp), 800)
  }
  q <- mmd_quantize(faithful, tolerance = 0.2, limits = mmd_limit(faithful$waiting > 80, min = 5))
  expect_gte(sum(q$points$waiting > 80), 5)
  expect_output(print(mmd_limit("cyl", 1, c(a = 2))), "<limit on cyl> at least 1; at most a: 2")
})

test_that("bad limits are refused", {
  pick <- function(limits) mmd_quantize(airquality, 8, limits = limits)
  expect_refusal(pick("Wind"), "mmd_limit")
  expect_refusal(pick(mmd_limit("Ozone", max = 9)), "Row 5 is NA")
  expect_refusal(pick(mmd_limit("Rain", max = 9)), "no column")
  expect_refusal(pick(mmd_limit("Month", c("5" = 1, "13" = 1))), "13")
  expect_clash(pick(mmd_limit("Day", 3.2, 3.8)), "nothing lies")
  expect_refusal(mmd_limit("Day", 1:2), "name")
  expect_refusal(mmd_limit("Day", max = NA), "missing")
})

test_that("a prohibitive cost does not loosen the budget of the other rows", {
  subsets <- apply(utils::combn(12, 4), 2L, tabulate, 12)
  for (seed in 1:12) {
    set.seed(seed)
    x <- random_rows(12)
    cost <- replace(rexp(12), 1, c(1e15, 1e150, -1e15)[1 + seed %% 3])
    total <- sum(sort(cost[-1])[1:4]) + 0.3
    limit <- if (seed %% 2 == 0) mmd_limit(cost, max = total) else mmd_limit(-cost, min = -total)
    kept <- colSums(subsets * cost) <= total
    signed <- subsets[, kept, drop = FALSE] / 4 - 1 / 12
    q <- mmd_quantize(x, 4, limits = limit, scale = FALSE, control = pure_search())
    expect_lte(sum(cost[q$indices]), total)
    expect_close(q$mmd^2, min(colSums(signed * (plain_gram(x) %*% signed))), 1e-5)
  }
  cost <- replace(rexp(3000), 1:30, 1e18)
  x <- random_rows(3000)
  expect_lte(sum(cost[mmd_quantize(x, 50, limits = mmd_limit(cost, max = 20))$indices]), 20)
  free <- mmd_quantize(x, 50, limits = mmd_limit(cost * (cost > 1), max = 0))
  expect_lte(max(cost[free$indices]), 1)
})

test_that("huge values of both signs are refused where rounding would hide a broken limit", {
  limit <- mmd_limit(c(1e99, -1e99, 5, 5, 5, 5), min = -2, max = 2)
  expect_clash(mmd_quantize(c(9, 9, -1, 1, 0, 0), 2, limits = limit), "differ too much in size")
})

test_that("an impossible limit names the strata only if they are part of the cause", {
  set.seed(1)
  x <- random_rows(40)
  side <- rep(1:2, each = 20)
  cost <- c(1, 5)[side]
  refusal <- function(most) {
    limits <- list(mmd_limit(cost, max = most))
    error <- expect_error(
      mmd_quantize(x, 10, strata = side, limits = limits),
      class = "mmdquant_error_rules"
    )
    conditionMessage(error)
  }
  # Ten rows cost at least 10, and five of each stratum cost 30.
  expect_no_match(refusal(5), "`strata`", fixed = TRUE)
  expect_match(refusal(15), "`strata`", fixed = TRUE)
})
# The rows under one limit, and the work of each round that met it.
with_rounds <- function(x, n, limit, ...) {
  work <- numeric()
  note <- function(pool) work <<- c(work, pool$work)
  namespace <- environment(search_pool)
  suppressMessages(trace("search_pool", bquote(.(note)(pool)), where = namespace, print = FALSE))
  on.exit(suppressMessages(untrace("search_pool", where = namespace)))
  list(q = attempt(list(x = x, n = n, limits = limit, effort = 0), ...), work = work)
}

test_that("limits that leave room take a few light rounds, however hard they pull", {
  for (seed in 1:3) {
    set.seed(seed)
    x <- random_rows(3000)
    for (cost in list(runif(3000), exp(x[, 1]), 3 - x[, 2])) {
      budget <- 0.7 * 750 * mean(cost)
      found <- with_rounds(x, 750, mmd_limit(cost, max = budget), kernel = kernel_gaussian())
      expect_lte(sum(cost[found$q$indices]), budget)
      expect_lt(sum(found$work), tuning$limits$pool["work", 2])
    }
  }
})

test_that("caps on hundreds or thousands of sites are met without a hard round", {
  set.seed(1)
  for (n in c(750, 7000)) {
    x <- exp(random_rows(4 * n))
    site <- factor(sample(0.7 * n, 4 * n, TRUE))
    found <- with_rounds(x, n, mmd_limit(site, max = 2))
    expect_subset(found$q$indices, n, 4 * n)
    expect_lte(max(table(site[found$q$indices])), 2)
    expect_lt(max(found$work), tuning$limits$pool["work", 2])
    expect_lt(length(found$work), 40)
    expect_gt(found$q$equivalent_n, 8 * n)
  }
})

test_that("a limit that no round can meet gets only a few hard ones", {
  set.seed(1)
  found <- with_rounds(rnorm(120), 20, mmd_limit(2 * sample(20, 120, TRUE), 401, 401))
  expect_null(found$q)
  expect_true(sum(found$work > tuning$limits$pool["work", 2]) %in% 1:4)
})
