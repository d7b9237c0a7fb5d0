test_that("instruction sets can be switched, and the portable one is always there", {
  before <- .Call(C_instruction_sets, NULL)
  expect_identical(before[length(before)], "portable")
  on_each_instruction_set(function(set) {
    expect_identical(attr(.Call(C_instruction_sets, NULL), "active"), set)
  })
  expect_identical(.Call(C_instruction_sets, NULL), before)
})

test_that("kernel values follow their formulas, at sizes around each block's edge", {
  set.seed(1)
  for (shape in list(c(1, 1, 1), c(33, 3, 2), c(257, 5, 7), c(31, 36, 40), c(97, 9, 53))) {
    x <- random_rows(shape[1], shape[3])
    y <- random_rows(shape[2], shape[3])
    kernels <- radial_kernels(1.3)
    expected <- unlist(lapply(kernels, plain_gram, x = x, y = y), use.names = FALSE)
    on_each_instruction_set(function(set) {
      actual <- unlist(lapply(kernels, kernel_matrix, x = x, y = y), use.names = FALSE)
      expect_close(actual, expected, 1e-13, floor = 1, label = set)
    })
  }
})

test_that("wide rows keep the distances of copies, of close pairs and of a far cluster", {
  set.seed(2)
  x <- random_rows(40, 70)
  x <- rbind(x, x[1:9, ], x[10:20, ] + 1e-9 * random_rows(11, 70), x[1:15, ] + 1e6)
  on_each_instruction_set(function(set) {
    gram <- -kernel_gram(bind_distance(t(x)))
    expect_close(gram, as.matrix(dist(x)), 1e-12, floor = 1e-300, label = set)
  })
})

test_that("no exchange improves a subset of wide rows that lie in tight clusters", {
  set.seed(3)
  x <- random_rows(3, 60)[rep(1:3, 22), ] + 1e-3 * random_rows(66, 60)
  gram <- plain_gram(x)
  on_each_instruction_set(function(set) {
    rows <- mmd_quantize(x, 9, scale = FALSE, control = pure_search())$indices
    swaps <- outer(1:9, setdiff(1:66, rows), Vectorize(function(at, row) {
      subset_squared_mmd(gram, replace(rows, at, row))
    }))
    expect_gt(min(swaps), subset_squared_mmd(gram, rows) * (1 - 1e-3), label = set)
  })
})

test_that("the vector exp() and log() agree with the C library's over their whole range", {
  near <- c(0, 2^seq(-30, 5, length.out = 4000))
  far <- 2^seq(-30, 100, length.out = 4000)
  on_each_instruction_set(function(set) {
    decay <- kernel_matrix(near, 0, kernel_gaussian(1))
    expect_close(decay, exp(-near^2 / 2), 1e-15, label = set)
    power <- kernel_matrix(far, 0, kernel_imq(1, 0.3))
    expect_close(power, (1 + far^2)^-0.3, 3e-14, label = set)
    expect_identical(kernel_matrix(c(40, 1e9), 0, kernel_gaussian(1)), matrix(0, 2))
  })
})

test_that("the vector sin() and cos() agree with the C library's", {
  turns <- c(seq(-2, 2, by = 1 / 1000), 1e6 + 1:7 / 7)
  on_each_instruction_set(function(set) {
    values <- .Call(C_sin_cos, turns)
    expect_close(values, c(sinpi(2 * turns), cospi(2 * turns)), 1e-14, floor = 1, label = set)
  })
})

test_that("products with the Gram matrix equal the stored one's", {
  set.seed(1)
  points <- quiet_points(data.frame(random_rows(531, 3), kind = sample(letters[1:4], 531, TRUE)))
  bound <- bind_points(points, kernel_gaussian(2))
  gram <- plain_profile(point_distances(points) * points$divisor, kernel_gaussian(2))
  weights <- rexp(531) * rbinom(531, 1, 0.8)
  at <- sample(531, 300, replace = TRUE)
  on_each_instruction_set(function(set) {
    expect_close(mean_embedding(bound, weights = weights), gram %*% weights, 1e-13, label = set)
    expect_close(mean_embedding(bound, at, at = 1:70), colMeans(gram[at, 1:70]), 1e-13)
    expect_close(kernel_diagonal(bound), diag(gram), 1e-15)
  })
})

test_that("the half-cost product holds on a table large enough for tall bands", {
  set.seed(1)
  x <- runif(4400)
  bound <- bind_kernel(x, kernel_energy(), scale = FALSE)
  below <- rank(x)
  expected <- -(x * (2 * below - 4400) + sum(x) - 2 * cumsum(sort(x))[below]) / 4400
  on_each_instruction_set(function(set) {
    expect_close(mean_embedding(bound) * bound$mmd_scale, expected, 1e-12, label = set)
  })
})

test_that("every instruction set gives the same estimate, and a subset as good", {
  skip_if(length(.Call(C_instruction_sets, NULL)) == 1L, "this processor has one instruction set")
  x <- with_seed(1, random_rows(300, 3))
  for (kernel in radial_kernels(1)[c("energy", "gaussian", "steep_imq", "matern_3")]) {
    estimates <- subsets <- numeric()
    on_each_instruction_set(function(set) {
      estimates[set] <<- with_seed(2, mmd(x[1:20, ], x, kernel, exact = FALSE))
      subsets[set] <<- with_seed(3, mean(replicate(4, mmd_quantize(x, 20, kernel)$mmd)))
    })
    expect_close(estimates, rep(estimates[["portable"]], length(estimates)))
    expect_lt(max(subsets), 1.02 * min(subsets))
    expect_lt(max(subsets), 0.95 * mmd_quantize(x, 20, kernel, method = "greedy")$mmd)
  }
})

test_that("products hold on rows so wide that they go in strips, and keep close pairs", {
  set.seed(1)
  x <- random_rows(331, 900) + 1000
  x[2, ] <- x[1, ] + 1e-9
  bound <- bind_kernel(x, kernel_energy(), scale = FALSE)
  distances <- unname(as.matrix(dist(t(bound$values))))
  weights <- rexp(331)
  on_each_instruction_set(function(set) {
    expect_close(mean_embedding(bound, weights = weights), -distances %*% weights, 1e-13)
    expect_close(mean_embedding(bound, 1:7, at = 1:331), -colMeans(distances[1:7, ]), 1e-13)
    expect_close(-kernel_gram(bound, 1:4, 1:331)[1, 2] / distances[1, 2], 1, 1e-12, label = set)
  })
})

test_that("a family that no loop computes is an error", {
  bound <- bind_kernel(trees, kernel_energy())
  for (family in c("unknown", "stored")) {
    expect_error(kernel_gram(replace(bound, "family", family)), "family of kernels")
  }
  stored <- bind_kernel(dist(trees), kernel_energy())
  expect_error(kernel_gram(replace(stored, "family", "unknown")), "family of kernels")
})
