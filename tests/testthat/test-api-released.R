# What version 0.1.0 promised. Later releases may add to these lists, but never edit them.

released_exports <- c(
  design_criteria = "x target",
  discrepancy = "x type squared",
  kernel_discrepancy = "type",
  kernel_energy = "",
  kernel_function = "f",
  kernel_gaussian = "bandwidth",
  kernel_imq = "bandwidth beta",
  kernel_matern = "bandwidth nu",
  kernel_matrix = "x y kernel",
  kernel_precomputed = "",
  mmd = "x target kernel ... weights target_weights scale squared exact",
  mmd_control = "... lambda1 ratio features max_iter tol threads progress",
  mmd_design = "n target kernel ... fixed effort scale control",
  mmd_path = "x n kernel ... size solver weights scale control",
  mmd_quantize =
    "x n kernel ... method weights scale effort control fixed eligible strata groups tolerance",
  mmd_quantize_shards = "shards n read ... kernel method scale effort control",
  mmd_solve = "x lambda1 lambda2 kernel ... size cap start solver weights scale control",
  mmd_split = "data prop ... cols strata groups kernel scale effort control",
  mmd_thin = "draws n ... score cols weights kernel scale effort control",
  mmd_vfold = "data v ... cols strata groups kernel scale effort control",
  mmd_weights = "x target kernel ... lambda2 target_weights scale control",
  project_simplex = "w cap",
  prox_clustered = "w lambda",
  target_marginals = "...",
  target_normal = "mean sigma",
  target_sampler = "draw constraint",
  target_uniform = "lower upper constraint"
)

released_methods <- list(
  mmd_design = c("[" = "x ...", as.data.frame = "x ...", plot = "x ... col pch"),
  mmd_estimate = c(Math = "x ...", Ops = "e1 e2", print = "x ..."),
  mmd_kernel = c(format = "x ...", print = "x ..."),
  mmd_path = c(coef = "object ... step", plot = "x ... step", print = "x ..."),
  mmd_quantization = c(
    as.data.frame = "x row.names optional ...", plot = "x which ...", print = "x ...",
    summary = "object ..."
  ),
  mmd_target = c(print = "x ..."),
  summary.mmd_quantization = c(print = "x ...")
)

# Each entry has a `call`, and the `value` that 0.1.0 gave for it. Never make this file anew.
released <- readRDS(test_path("fixtures", "objects-1.rds"))
saved <- lapply(released, `[[`, "value")
remade <- function(name) with_seed(1, suppressMessages(eval(released[[name]]$call, globalenv())))

expect_arguments <- function(f, released, label) {
  released <- strsplit(released, " ")[[1]]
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
# `view` and `profile` are for the methods alone, and the test of saved results covers them.
result_shape <- function(x) {
  fields <- if (is.list(x)) Filter(Negate(is.null), unclass(x))
  fields <- fields[setdiff(names(fields), c("view", "profile"))]
  c(
    paste("class", class(x)), paste("attribute", names(attributes(x))), paste("name", names(x)),
    paste("field", names(fields), vapply(fields, mode, "")),
    unlist(Map(paste, "column", names(fields), lapply(fields, column_names)), use.names = FALSE)
  )
}

test_that("results keep their released classes, fields and attributes", {
  skip_if_not_installed("rsample")
  skip_if_not_installed("coda")
  for (name in names(released)) {
    lost <- setdiff(result_shape(saved[[name]]), result_shape(remade(name)))
    expect_identical(lost, character(), label = name)
  }
})

test_that("saved subsets and their summaries print and plot", {
  subsets <- Filter(function(x) inherits(x, "mmd_quantization"), saved)
  expect_length(subsets, 6)
  for (q in subsets) {
    expect_output(print(q), paste(length(q$indices), "of (31|50) rows"))
    expect_output(print(summary(q)), "random rows")
    expect_identical(nrow(as.data.frame(q)), length(q$indices))
    expect_silent(with_device(plot(q)))
  }
  expect_output(print(saved$summary), "6 of 50 rows.*Sepal.Length.*setosa")
  q <- saved$quantization
  expect_equal(mmd(q$points, iris[1:50 * 3, ], q$kernel), q$mmd)
})

test_that("saved paths, estimates and splits work", {
  path <- saved$path
  expect_output(print(path), "31 rows")
  expect_silent(with_device(plot(path)))
  last <- length(path$lambda1)
  expect_identical(dim(coef(path)), c(31L, last))
  expect_equal(mmd(trees, trees, weights = c(coef(path, step = last))), path$mmd[last])
  expect_output(print(saved$estimate), "standard error")
  expect_identical(sqrt(saved$estimate) * 2, 2 * sqrt(as.vector(saved$estimate)))
  skip_if_not_installed("rsample")
  expect_identical(nrow(rsample::training(saved$split)), 23L)
  expect_output(print(saved$folds), "Fold3")
  held_out <- lapply(saved$folds$splits, rsample::complement)
  expect_identical(sort(unlist(held_out)), 1:31)
})

test_that("saved designs print, plot and can be extended", {
  for (design in saved[c("design", "mixed_design")]) {
    expect_output(print(design), "a +b")
    expect_silent(with_device(plot(design[1:4, ])))
    expect_identical(class(as.data.frame(design)), "data.frame")
  }
  more <- quick_design(8, saved$target_box, attr(saved$design, "kernel"), fixed = saved$design)
  expect_identical(as.data.frame(more)[1:6, ], as.data.frame(saved$design))
})

test_that("saved kernels, targets and controls act as new ones do", {
  x <- cbind(a = 1:12 / 13, b = (1:12 * 5) %% 13 / 13)
  expect_same_use <- function(names, use) {
    for (name in names) {
      new <- remade(name)
      expect_identical(with_seed(1, use(saved[[name]])), with_seed(1, use(new)), label = name)
    }
  }
  picks <- function(...) mmd_quantize(..., n = 4, effort = 0)[c("indices", "mmd")]
  kernels <- grep("^kernel_", names(saved), value = TRUE)
  targets <- grep("^target_", names(saved), value = TRUE)
  expect_same_use(c(kernels, targets, "precomputed"), function(x) capture_output(print(x)))
  expect_same_use(kernels, function(kernel) picks(x, kernel = kernel))
  expect_same_use("precomputed", function(kernel) picks(tcrossprod(x), kernel = kernel))
  expect_same_use(targets, function(target) c(quick_design(3, target)))
  expect_same_use(c("control", "default_control"), function(control) picks(x, control = control))
})
