# What the releases promised. A later one may add to these lists, but never take from them.

released_exports <- c(
  design_criteria = "x target",
  discrepancy = "x type squared",
  kernel_discrepancy = "type",
  kernel_energy = "",
  kernel_function = "f",
  kernel_gaussian = "bandwidth",
  kernel_imq = "bandwidth beta",
  kernel_matern = "bandwidth nu",
  kernel_matrix = "x y kernel ... cols importance",
  kernel_precomputed = "",
  mmd = "x target kernel ... weights target_weights scale squared exact cols importance",
  mmd_balance = "x target ... weights target_weights cols",
  mmd_control = "... lambda1 ratio features max_iter tol threads progress margins",
  mmd_design = "n target kernel ... fixed effort scale control replicates",
  mmd_effect = "partition y ... level",
  mmd_limit = "by min max",
  mmd_mean = "x y target ... level weights target_weights cols",
  mmd_merge = "... n effort control",
  mmd_partition = "x parts kernel ... match assigned strata groups cols scale effort control
    importance random",
  mmd_path = "x n kernel ... size solver weights scale control cols importance",
  mmd_quantize = "x n kernel ... method weights scale effort control fixed eligible strata groups
    tolerance cols importance target target_weights limits equal_weights ordered",
  mmd_quantize_shards = "shards n read ... kernel method scale effort control cols importance
    weights strata eligible target target_weights",
  mmd_sample = "x n kernel ... prob strata cols scale effort control importance",
  mmd_solve = "x lambda1 lambda2 kernel ... size cap start solver weights scale control cols
    importance",
  mmd_split = "data prop ... cols strata groups kernel scale effort control match importance",
  mmd_test = "x y kernel ... permutations cols importance scale control",
  mmd_thin = "draws n ... score cols weights kernel scale effort control importance equal_weights",
  mmd_vfold = "data v ... cols strata groups kernel scale effort control match repeats importance",
  mmd_weights = "x target kernel ... lambda2 target_weights scale control cols importance cap ess
    moments",
  project_simplex = "w cap",
  prox_clustered = "w lambda",
  target_marginals = "... constraint",
  target_mixture = "lower upper total constraint",
  target_normal = "mean sigma constraint",
  target_sampler = "draw constraint",
  target_uniform = "lower upper constraint"
)

released_methods <- list(
  mmd_balance = c("[" = "x ...", plot = "x ... n col main", print = "x ... n"),
  mmd_design = c("[" = "x ...", as.data.frame = "x ...", plot = "x ... col pch"),
  mmd_estimate = c(Math = "x ...", Ops = "e1 e2", print = "x ..."),
  mmd_folds = c(print = "x ..."),
  mmd_kernel = c(format = "x ...", print = "x ..."),
  mmd_limit = c(print = "x ..."),
  mmd_partition = c(
    as.data.frame = "x row.names optional ...", plot = "x ... cols col pch legend",
    print = "x ...", summary = "object ..."
  ),
  mmd_path = c(coef = "object ... step", plot = "x ... step", print = "x ..."),
  mmd_quantization = c(
    as.data.frame = "x row.names optional ...", plot = "x which ... cols legend",
    predict = "object newdata ... type", print = "x ...", summary = "object ..."
  ),
  mmd_target = c(print = "x ..."),
  mmd_test = c(plot = "x ... n cols col main", print = "x ... n"),
  mmd_thinned = c(print = "x ..."),
  summary.mmd_partition = c(print = "x ..."),
  summary.mmd_quantization = c(print = "x ...")
)

# For 0.1.0 and for 0.2.0: each entry has a `call`, and the `value` that the release gave for it.
# The subsets of 0.2.0 also have what predict() gave for their own table, as `nearest`. Never make
# these files anew.
releases <- lapply(test_path("fixtures", c("objects-1.rds", "objects-2.rds")), readRDS)
remade <- function(entry) with_seed(1, suppressMessages(eval(entry$call, globalenv())))
saved_values <- function(release) lapply(release, `[[`, "value")

expect_arguments <- function(f, released, label) {
  released <- strsplit(released, "\\s+")[[1]]
  expect_identical(as.character(names(formals(f)))[seq_along(released)], released, label = label)
}

test_that("every released function has its arguments in their places", {
  for (name in names(released_exports)) {
    expect_arguments(getExportedValue("mmdquant", name), released_exports[[name]], name)
  }
})

test_that("every released method is registered, with its arguments in their places", {
  registered <- getNamespaceInfo("mmdquant", "S3methods")
  for (class in names(released_methods)) {
    for (generic in names(released_methods[[class]])) {
      name <- paste0(generic, ".", class)
      expect_true(any(registered[, 1] == generic & registered[, 2] == class), label = name)
      method <- utils::getS3method(generic, class)
      expect_arguments(method, released_methods[[class]][[generic]], name)
    }
  }
})

# The classes, attributes and fields of a result, and the columns of the tables among its fields.
# The `private` fields are for the methods alone, and the tests of saved results cover them.
result_shape <- function(x) {
  private <- c("view", "profile", "recipe", "scaling", "frame", "columns", "other_target")
  fields <- if (is.list(x)) Filter(Negate(is.null), unclass(x))
  fields <- fields[setdiff(names(fields), private)]
  c(
    paste("class", class(x)), paste("attribute", names(attributes(x))),
    paste("name", setdiff(names(x), private)),
    paste("field", names(fields), vapply(fields, mode, "")),
    unlist(Map(paste, "column", names(fields), lapply(fields, column_names)), use.names = FALSE)
  )
}

test_that("results keep their released classes, fields and attributes", {
  for (package in c("coda", "Matrix", "posterior", "rsample")) skip_if_not_installed(package)
  for (name in names(releases[[2]])) {
    shapes <- lapply(releases, function(release) {
      if (name %in% names(release)) result_shape(release[[name]]$value)
    })
    lost <- setdiff(unlist(shapes), result_shape(remade(releases[[2]][[name]])))
    expect_identical(lost, character(), label = name)
  }
})

test_that("saved subsets and their summaries print and plot", {
  skip_if_not_installed("Matrix")
  counts <- vapply(lapply(releases, saved_values), function(saved) {
    subsets <- Filter(function(x) inherits(x, "mmd_quantization"), saved)
    for (q in subsets) {
      expect_output(print(q), paste(length(q$indices), "of", q$rows, "rows"))
      expect_output(print(summary(q)), "random row")
      expect_identical(nrow(as.data.frame(q)), length(q$indices))
      expect_silent(with_device(plot(q)))
    }
    expect_output(print(saved$summary), "6 of 50 rows.*Sepal.Length.*setosa")
    q <- saved$quantization
    expect_equal(mmd(q$points, iris[1:50 * 3, ], q$kernel), q$mmd)
    length(subsets)
  }, 0L)
  expect_identical(counts, c(6L, 25L))
})

test_that("saved subsets assign rows as they did", {
  skip_if_not_installed("Matrix")
  for (entry in Filter(function(entry) !is.null(entry$nearest), releases[[2]])) {
    x <- eval(entry$call[[2]], globalenv())
    x <- if (is.null(entry$value$shards)) x else do.call(rbind, x)
    # A fill value is drawn in by today's rule.
    rows <- if (identical(entry, releases[[2]]$far)) -1 else TRUE
    found <- predict(entry$value, x)
    expect_identical(found[rows], entry$nearest[rows], label = deparse1(entry$call))
  }
})

test_that("saved paths, estimates and splits work", {
  for (saved in lapply(releases, saved_values)) {
    path <- saved$path
    expect_output(print(path), "31 rows")
    expect_silent(with_device(plot(path)))
    last <- length(path$lambda1)
    expect_silent(with_device(plot(path, step = last)))
    expect_identical(dim(coef(path)), c(31L, last))
    expect_equal(mmd(trees, trees, weights = c(coef(path, step = last))), path$mmd[last])
    expect_output(print(saved$estimate), "standard error")
    expect_identical(sqrt(saved$estimate) * 2, 2 * sqrt(as.vector(saved$estimate)))
    skip_if_not_installed("rsample")
    expect_identical(nrow(rsample::training(saved$split)), 23L)
    expect_output(print(saved$folds), "Fold3")
    held_out <- lapply(saved$folds$splits, rsample::complement)
    expect_identical(sort(unlist(held_out)), 1:31)
  }
})

test_that("saved partitions, balances, limits and draws work", {
  saved <- saved_values(releases[[2]])
  for (p in saved[c("partition", "margins_partition", "distance_partition")]) {
    expect_output(print(summary(p)), paste(length(p$part), "rows in", nlevels(p$part), "parts"))
    expect_identical(as.data.frame(p)$.part, p$part)
    expect_silent(with_device(plot(p)))
  }
  expect_identical(summary(saved$partition)$numbers$mean[1], mean(iris$Sepal.Length[1:50 * 3]))
  means <- tapply(trees$Girth, saved$margins_partition$part, mean)
  expect_equal(mmd_balance(saved$margins_partition)$mean[1:3], as.vector(means))
  expect_output(print(saved$partition_summary), "50 rows in 2 parts.*setosa")
  expect_output(print(saved$balance), "5 columns")
  expect_silent(with_device(plot(saved$balance)))
  q <- mmd_quantize(trees, 5, limits = saved[c("limit", "count_limit")], effort = 0)
  expect_true(sum(q$points$Volume) <= 120 && sum(q$indices %% 2) >= 4)
  skip_if_not_installed("coda")
  expect_output(print(saved$thinned_coda), "Girth")
  skip_if_not_installed("rsample")
  expect_length(unique(mmd_balance(saved$three_way)$part), 3)
  expect_length(unique(mmd_balance(saved$repeated_folds)$part), 6)
})

test_that("saved designs print, plot and can be extended", {
  for (saved in lapply(releases, saved_values)) {
    for (design in Filter(function(x) inherits(x, "mmd_design"), saved)) {
      expect_output(print(design), "a +b")
      expect_silent(with_device(plot(design[1:4, ])))
      expect_identical(class(as.data.frame(design)), "data.frame")
    }
    more <- quick_design(8, saved$target_box, attr(saved$design, "kernel"), fixed = saved$design)
    expect_identical(as.data.frame(more)[1:6, ], as.data.frame(saved$design))
  }
})

test_that("saved kernels, targets and controls act as new ones do", {
  x <- cbind(a = 1:12 / 13, b = (1:12 * 5) %% 13 / 13)
  picks <- function(...) mmd_quantize(..., n = 4, effort = 0)[c("indices", "mmd")]
  for (release in releases) {
    expect_same_use <- function(names, use) {
      for (name in names) {
        new <- remade(release[[name]])
        old <- release[[name]]$value
        expect_identical(with_seed(1, use(old)), with_seed(1, use(new)), label = name)
      }
    }
    kernels <- grep("^kernel_", names(release), value = TRUE)
    targets <- grep("^target_", names(release), value = TRUE)
    expect_same_use(c(kernels, targets, "precomputed"), function(x) capture_output(print(x)))
    expect_same_use(kernels, function(kernel) picks(x, kernel = kernel))
    expect_same_use("precomputed", function(kernel) picks(tcrossprod(x), kernel = kernel))
    expect_same_use(targets, function(target) c(quick_design(3, target)))
    expect_same_use(c("control", "default_control"), function(control) picks(x, control = control))
  }
})

# The same for 0.3.0, whose results have the second format.
second_format <- readRDS(test_path("fixtures", "objects-3.rds"))

test_that("results of the second format keep their shape, print, plot and assign rows", {
  for (package in c("Matrix", "rsample")) skip_if_not_installed(package)
  drawn <- c("mmd_quantization", "mmd_partition", "mmd_design", "mmd_path", "mmd_test")
  for (name in names(second_format)) {
    entry <- second_format[[name]]
    lost <- setdiff(result_shape(entry$value), result_shape(remade(entry)))
    expect_identical(lost, character(), label = name)
    expect_output(print(entry$value), label = name)
    if (inherits(entry$value, drawn)) expect_silent(with_device(plot(entry$value)))
    if (!is.null(entry$nearest)) {
      x <- eval(entry$call[[2]], globalenv())
      expect_identical(predict(entry$value, x), entry$nearest, label = name)
    }
  }
})

test_that("a saved merge goes on, and a saved trial is tested", {
  saved <- saved_values(second_format)
  more <- with_seed(1, mmd_merge(saved$merged, quakes[121:180, ]))
  expect_equal(more$rows, 180)
  expect_close(more$mmd, mmd(more$points, quakes[1:180, ]), 0.1)
  expect_equal(mmd_merge(saved$ordered, trees)$rows, 62)
  gain <- 10 * (as.integer(saved$partition$part) == 2L)
  effect <- with_seed(1, mmd_effect(saved$partition, iris$Sepal.Length[1:50 * 3] + gain))
  expect_close(effect$estimate, 10, 0.05)
})
