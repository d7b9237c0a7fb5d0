clusters <- with_seed(1, matrix(runif(20, -10, 10), 10)[rep_len(1:10, 1024), ] + rnorm(2048))

test_that("smooth kernels keep improving with n on clusters", {
  gram <- kernel_matrix(clusters, kernel = kernel_gaussian(7))
  reached <- function(n, x, ...) {
    mean(vapply(1:6, function(seed) with_seed(seed, mmd_quantize(x, n, ...)$mmd), 0))
  }
  for (kernel in list(kernel_gaussian(7), kernel_imq(7), kernel_matern(7, 2.5))) {
    values <- vapply(c(100, 200), reached, 0, clusters, kernel, scale = FALSE)
    expect_lt(values[2], 0.75 * values[1], label = kernel$name)
  }
  expect_lt(reached(200, gram, kernel_precomputed()), 4.5e-4)
})

test_that("a kernel is known for smooth by its values alone", {
  stored <- function(kernel) {
    bind_kernel(kernel_matrix(clusters[1:200, ], kernel = kernel), kernel_precomputed())
  }
  expect_true(is_smooth(stored(kernel_gaussian(7))))
  expect_true(is_smooth(stored(kernel_matern(7, 1.5))))
  expect_false(is_smooth(stored(kernel_matern(7, 0.5))))
  expect_false(is_smooth(bind_kernel(dist(clusters[1:200, ]), kernel_energy())))
})

test_that("a drafted start is close to greedy's, and the search goes on from it", {
  x <- with_seed(1, random_rows(2100, 4))
  bound <- bind_kernel(x, kernel_energy())
  for (n in c(1, 3, 101, 1050)) {
    problem <- new_problem(bound, n)
    plan <- make_plan(problem, "prox", 1, mmd_control())
    plan[c("direct", "block")] <- list(FALSE, 2100)
    rows <- search_problem(problem, plan, 1L)$rows
    expect_identical(apply(rows, 2L, anyDuplicated), integer(4))
    reached <- c(mmd(x[rows[, 1], , drop = FALSE], x), mmd(x[rows[, 4], , drop = FALSE], x))
    ratios <- reached / mmd_quantize(x, n, method = "greedy")$mmd
    expect_lt(ratios[1], 1.25)
    expect_lt(ratios[2], 1 + 1e-9)
  }
})
