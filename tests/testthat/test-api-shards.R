set.seed(1)
plane <- cbind(a = sort(rnorm(12000)), b = 100 * rexp(12000))
routes <- c(one_region = 40, regions = 1500)

test_that("a small table in shards is scaled and scored as a whole", {
  x <- mixed_table(300)
  x <- x[order(x$town), ]
  shards <- cut_shards(x)
  shards[[3]] <- rev(shards[[3]])
  for (kernel in list(kernel_energy(), kernel_gaussian())) {
    q <- quiet_shards(shards, 20, kernel = kernel)
    expect_equal(q$points, x[rows_in_whole(q, shards), ], ignore_attr = "row.names")
    expect_equal(q$mmd, suppressMessages(mmd(q$points, x, kernel)))
    expect_identical(q$mmd_se, 0)
    expect_true("path" %in% q$stages$stage)
  }
  expect_equal(summary(q)$numbers$mean[1], mean(x$size))
  expect_named(as.data.frame(q), c(names(x), ".shard", ".row", ".weight"))
  expect_output(print(q), "20 of 300 rows in 6 shards")
})

test_that("both routes give n distinct rows that are nearly as good as in memory", {
  for (x in list(plane, plane[sample(12000), ])) {
    shards <- cut_shards(x)
    for (n in routes) {
      q <- expect_estimate(quiet_shards(shards, n), function(q) mmd(q$points, x, exact = TRUE))
      rows <- rows_in_whole(q, shards)
      expect_length(unique(rows), n)
      expect_false(is.unsorted(rows))
      expect_identical(q$points, x[rows, ])
      expect_lt(q$exact, 1.25 * mmd_quantize(x, n, effort = 0)$mmd)
      expect_lt(q$mmd_se, q$exact / 10)
    }
  }
})

test_that("the estimate holds for every kernel, with levels that some shards lack", {
  x <- data.frame(plane, kind = letters[1 + (plane[, 1] > 0) + (plane[, 1] > 2)])
  for (kernel in list(kernel_energy(), kernel_gaussian(), kernel_imq(), kernel_matern(1, 0.5))) {
    q <- expect_estimate(quiet_shards(cut_shards(x), 30, kernel = kernel), function(q) {
      mmd(q$points, x, q$kernel, exact = TRUE)
    })
    expect_equal(q$equivalent_n * q$mmd^2, with(mmd_quantize(x, 1, q$kernel), equivalent_n * mmd^2),
      tolerance = 0.1
    )
  }
})

test_that("the median bandwidth is that of the whole table, in its units", {
  q <- quiet_shards(cut_shards(plane), 10, kernel = kernel_gaussian(), scale = FALSE)
  expect_equal(q$kernel$bandwidth, median(dist(plane[sample(12000, 3000), ])), tolerance = 0.1)
})

test_that("n runs from one row to all, with any method, and rows may all be equal", {
  shards <- cut_shards(plane[, 1])
  expect_lt(abs(quiet_shards(shards, 1)$points), 0.1)
  all <- quiet_shards(shards, 12000)
  expect_identical(all$points, plane[, 1])
  expect_identical(all$mmd, 0)
  for (n in routes) {
    expect_identical(quiet_shards(cut_shards(rep(7, 12000)), n)$points, rep(7, n))
    for (method in c("greedy", "stochastic")) {
      expect_gt(quiet_shards(shards, n, method = method)$equivalent_n, 5 * n)
    }
  }
})

test_that("regions are of even size, even among copies and categories", {
  tables <- list(plane, rep(1:2, c(11000, 1000)), data.frame(a = sample(letters, 12000, TRUE)))
  for (x in tables) {
    bound <- bind_kernel(x, kernel_energy())
    sample <- bound_rows(bound, spread_rows(12000, 2000))
    for (count in 4:5) {
      sizes <- tabulate(region_of(bound, cut_regions(sample, rep(1, 2000), count, 1L), 1L), count)
      expect_lt(max(abs(sizes - 12000 / count)), 400)
    }
  }
})

test_that("rows keep their types when shards disagree on them", {
  grades <- c("low", "mid", "high")
  shards <- list(
    data.frame(day = NA, grade = ordered("high"), size = 1:2, town = factor("Lyon")),
    data.frame(
      day = as.Date("2024-01-01"), grade = ordered(grades, grades), size = 0.5, town = "Rome"
    )
  )
  expect_identical(quiet_shards(shards, 5)$points, data.frame(
    day = as.Date("2024-01-01") + c(NA, NA, 0, 0, 0), grade = ordered(grades[c(3, 3, 1:3)], grades),
    size = c(1, 2, 0.5, 0.5, 0.5), town = rep(c("Lyon", "Rome"), 2:3)
  ))
  mixed <- list(cbind(a = 1:2, b = 3:4), data.frame(b = 5L, a = 6L), data.frame())
  expect_identical(quiet_shards(mixed, 3)$points, data.frame(a = c(1:2, 6L), b = 3:5))
  expect_identical(quiet_shards(list(1:2, data.frame(V1 = 3L)), 3)$points, data.frame(V1 = 1:3))
  skip_if_not_installed("tibble")
  expect_s3_class(quiet_shards(cut_shards(tibble::as_tibble(iris)), 5)$points, "tbl_df")
  skip_if_not_installed("data.table")
  expect_s3_class(quiet_shards(cut_shards(data.table::data.table(iris)), 5)$points, "data.table")
})

test_that("bad arguments are refused", {
  refused <- function(code, text) expect_error(code, text, class = "mmdquant_error")
  shards <- list(cars, cars)
  refused(mmd_quantize_shards(shards), "must be given")
  refused(quiet_shards(cars, 2), "`shards` must be")
  refused(quiet_shards(character(), 2), "`shards` must be")
  refused(quiet_shards(shards, 101), "at most")
  refused(quiet_shards(list(cars[0, ]), 1), "at most")
  refused(quiet_shards(shards, 2, read = "readRDS"), "must be a function")
  refused(quiet_shards(shards, 2, efort = 2), "Unknown")
  refused(quiet_shards(shards, 2, kernel = kernel_precomputed()), "With shards")
})

test_that("a bad shard is named", {
  named <- function(code, class = "mmdquant_error_shard") {
    expect_error(code, "shard\\s+2\\s+\\(west\\)", class = class)
  }
  named(suppressWarnings(mmd_quantize_shards(c("east", "west"), 2, function(name) {
    if (name == "east") cars else readRDS(tempfile())
  })))
  named(quiet_shards(list(east = cars, west = NULL), 2))
  named(quiet_shards(list(east = cars, west = iris), 2), "mmdquant_error")
  named(quiet_shards(list(east = cars, west = cars / 0), 2), "mmdquant_error")
  for (changed in list(cars[50:1, ], cars[-1, ], cars + 1)) {
    for (good_reads in 1:2) {
      reads <- 0
      named(quiet_shards(c("east", "west"), 2, read = function(name) {
        reads <<- reads + (name == "west")
        if (name == "west" && reads > good_reads) changed else cars
      }))
    }
  }
})

test_that("workers give the same result as this process, which reads nothing", {
  make <- function(i) {
    set.seed(i)
    matrix(stats::rnorm(8000, i), ncol = 2)
  }
  environment(make) <- globalenv()
  run <- function(n, read) {
    set.seed(1)
    q <- quiet_shards(1:3, n, read = read, kernel = kernel_gaussian())
    q$stages$seconds <- NULL
    list(q, runif(1))
  }
  here <- lapply(routes, run, make)
  local_workers()
  # A function that a user writes at the console finds its variables in the global environment.
  withr::defer(rm("shard_maker", "parent_process", envir = globalenv()))
  list2env(list(shard_maker = make, parent_process = Sys.getpid()), globalenv())
  elsewhere <- eval(
    quote(function(i) if (Sys.getpid() != parent_process) shard_maker(i)), globalenv()
  )
  expect_identical(lapply(routes, run, elsewhere), here)
})

test_that("on workers, an unreadable shard and a death name the shard", {
  local_workers()
  unreadable <- function(i) if (i == 3) stop("no {such} file") else datasets::cars
  fatal <- function(i) if (i == 2) quit("no") else datasets::cars
  environment(unreadable) <- environment(fatal) <- baseenv()
  expect_error(
    quiet_shards(1:3, 2, read = unreadable), "shard 3.*\\{such\\}", class = "mmdquant_error_shard"
  )
  expect_error(
    quiet_shards(1:4, 2, read = fatal), "worker for shard 2", class = "mmdquant_error_shard"
  )
})
