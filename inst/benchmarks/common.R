# Shared by all benchmarks. Run one from this folder, with the package installed:
#   Rscript subsets.R
# It prints its tables and saves them in vignettes/results, where the vignettes read them.

library(mmdquant)

normal_table <- function(rows, columns, seed = 4) {
  set.seed(seed)
  scale(matrix(stats::rnorm(rows * columns), nrow = rows))
}

packaged_table <- function(name, package, columns) {
  place <- new.env()
  utils::data(list = name, package = package, envir = place)
  scale(as.matrix(as.data.frame(place[[name]])[columns]))
}

mixture_table <- function() {
  set.seed(1)
  component <- sample(3, 1000, replace = TRUE, prob = c(0.5, 0.3, 0.2))
  noise <- matrix(stats::rnorm(2000), ncol = 2) * c(1, 0.6, 0.8)[component]
  scale(cbind(c(0, 4, 1)[component], c(0, 1, 4)[component]) + noise)
}

# Like text embeddings: 50 topics, and a spread that falls from one direction to the next.
embedding_table <- function(rows, columns) {
  set.seed(1)
  topics <- matrix(stats::rnorm(50 * 64), 50)[sample(50, rows, TRUE), ]
  latent <- topics + stats::rnorm(rows * 64)
  loadings <- matrix(stats::rnorm(64 * columns), 64) / sqrt(1:64)
  scale(latent %*% loadings + stats::rnorm(rows * columns))
}

case_table <- function(name) {
  switch(name,
    mix2 = mixture_table(),
    quakes = packaged_table("quakes", "datasets", 1:5),
    gauss10 = normal_table(4096, 10, seed = 2),
    gauss2 = normal_table(16384, 2, seed = 3),
    satellite = packaged_table("Satellite", "mlbench", 1:36),
    million = normal_table(1e6, 10),
    gauss512 = normal_table(6000, 512),
    embeddings = embedding_table(6000, 512),
    letter = packaged_table("LetterRecognition", "mlbench", 2:17),
    diamonds = packaged_table("diamonds", "ggplot2", c(1, 5:10))
  )
}

subset_cases <- data.frame(
  case = c(
    "mix2", "mix2", "quakes", "gauss10", "gauss2", "satellite", "satellite", "letter", "letter",
    "diamonds"
  ),
  n = c(32, 100, 100, 64, 128, 321, 1287, 200, 4000, 539)
)

# A function from row numbers to their exact E, which computes the whole table's part only once.
energy_against <- function(data, kernel = kernel_energy(), scale = TRUE, target = NULL) {
  inside <- asNamespace("mmdquant")
  settings <- list(kernel = kernel, scale = scale)
  comparison <- suppressMessages(inside$new_comparison(inside$read_input(data, settings, target)))
  comparison$target$norm2 <- inside$target_norm2(comparison)
  function(rows) {
    score <- inside$score_measures(comparison, list(list(rows = rows)), exact = TRUE)
    comparison$bound$mmd_scale * score$squared
  }
}

# For a table that is too large for that. The same slices score every subset, so ratios are more
# precise than values.
estimated_against <- function(x) {
  function(rows) {
    mean(vapply(1:4, function(seed) {
      set.seed(seed)
      as.vector(mmd(x[rows, ], x, squared = TRUE, exact = FALSE))
    }, 0))
  }
}

# The same against another table, with no scaling.
energy_to <- function(x, target) energy_against(x, scale = FALSE, target = target)

# Pickers take a table and n, and return row numbers.
own_picker <- function(..., threads = 2, lambda1 = NULL) {
  control <- mmd_control(threads = threads, lambda1 = lambda1)
  function(x, n) mmd_quantize(x, n, ..., control = control)$indices
}

# twinning takes one row in r, which can come to one more than n.
twinning_picker <- function(x, n) twinning::twin(x, round(nrow(x) / n), format_data = FALSE)

# The median E and seconds of each picker, in one named vector.
score_pickers <- function(pickers, x, n, energy, seeds = 1:3) {
  unlist(lapply(pickers, function(pick) {
    median_of_seeds(seeds = seeds, function() {
      run <- timed(pick(x, n))
      c(E = energy(run$value), seconds = run$seconds)
    })
  }))
}

# The value of `code` and the seconds that it took.
timed <- function(code) {
  gc()
  started <- Sys.time()
  value <- code
  list(value = value, seconds = as.double(Sys.time() - started, units = "secs"))
}

# The values of `count` calls, and their median seconds. A first call, which may compile, is apart.
repeated <- function(count, call) {
  call()
  runs <- lapply(seq_len(count), function(seed) {
    set.seed(seed)
    started <- Sys.time()
    list(value = call(), seconds = as.double(Sys.time() - started, units = "secs"))
  })
  list(
    values = lapply(runs, `[[`, "value"), seconds = stats::median(vapply(runs, `[[`, 0, "seconds"))
  )
}

# R's own count of the most memory in use, which includes the C code's and uncollected garbage.
added_megabytes <- function(code) {
  before <- sum(gc(reset = TRUE)[, 2])
  force(code)
  after <- gc()
  sum(after[, ncol(after)]) - before
}

# The medians, over seeds, of the named numbers that `run()` returns.
median_of_seeds <- function(run, seeds = 1:3) {
  runs <- lapply(seeds, function(seed) {
    set.seed(seed)
    run()
  })
  apply(do.call(rbind, runs), 2, stats::median)
}

# A data frame with a row for each row of `cases`, from the named values that `run()` returns.
for_each_case <- function(cases, run) {
  cbind(cases, do.call(rbind, lapply(seq_len(nrow(cases)), function(i) {
    as.data.frame(as.list(do.call(run, as.list(cases[i, , drop = FALSE]))), check.names = FALSE)
  })))
}

save_table <- function(table, name) {
  is_fractional <- function(column) is.double(column) && any(column %% 1 != 0, na.rm = TRUE)
  fractional <- vapply(table, is_fractional, NA)
  table[fractional] <- lapply(table[fractional], signif, 4)
  print(table, row.names = FALSE)
  utils::write.csv(table, result_file(name), row.names = FALSE)
}

result_file <- function(name) file.path("..", "..", "vignettes", "results", paste0(name, ".csv"))

# The value of `fun(...)` in a fresh process that has the last release, from the library that the
# environment variable MMDQUANT_RELEASE names. `fun` sees this file's names, and no others.
in_release <- function(fun, ...) in_process(fun, ..., library = Sys.getenv("MMDQUANT_RELEASE"))

in_process <- function(fun, ..., library = dirname(find.package("mmdquant"))) {
  process <- start_processes(1, library)
  on.exit(parallel::stopCluster(process))
  environment(fun) <- globalenv()
  parallel::clusterCall(process, fun, ...)[[1]]
}

start_processes <- function(count, library = dirname(find.package("mmdquant"))) {
  stopifnot("the library must hold mmdquant" = dir.exists(file.path(library, "mmdquant")))
  processes <- parallel::makePSOCKcluster(count)
  start <- function(library, folder) {
    .libPaths(c(library, .libPaths()))
    source(file.path(folder, "common.R"))
    NULL
  }
  environment(start) <- globalenv()
  parallel::clusterCall(processes, start, library, getwd())
  processes
}
