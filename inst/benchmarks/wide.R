# 10,000 rows of 768 columns, and a million rows of 10, beside an earlier version. Times are the
# processor's on one thread, the least of three runs.
#   Rscript wide.R LIBRARY
source("common.R")

versions <- parallel::makePSOCKcluster(2)
libraries <- list(commandArgs(trailingOnly = TRUE)[1], NULL)
invisible(parallel::clusterApply(versions, libraries, function(library) {
  options(mmdquant.threads = 1)
  loadNamespace("mmdquant", lib.loc = library)
}))

# Like text embeddings: 50 topics, and a spread that falls from one direction to the next.
embedding_table <- function(rows, columns) {
  set.seed(1)
  topics <- matrix(stats::rnorm(50 * 64), 50)[sample(50, rows, TRUE), ]
  latent <- topics + stats::rnorm(rows * 64)
  loadings <- matrix(stats::rnorm(64 * columns), 64) / sqrt(1:64)
  scale(latent %*% loadings + stats::rnorm(rows * columns))
}

# Runs on one version's process.
run <- function(seed, call, n) {
  x <- get("x")
  set.seed(seed)
  rows <- sample(nrow(x), n)
  time <- system.time(
    if (call == "mmd") mmdquant::mmd(x[rows, ], x) else rows <- mmdquant::mmd_quantize(x, n)$indices
  )
  list(rows = rows, seconds = sum(time[1:2]))
}

compare <- function(table, x, energy, call, n) {
  parallel::clusterExport(versions, "x", environment())
  cases <- data.frame(table, rows = nrow(x), columns = ncol(x), call, n)
  for_each_case(cases, function(call, n, ...) {
    runs <- sapply(1:3, simplify = "array", function(seed) {
      sapply(1:2, function(version) {
        found <- parallel::clusterCall(versions[version], run, seed, call, n)[[1]]
        c(if (call == "mmd") NA else energy(found$rows), found$seconds)
      })
    })
    energies <- rowMeans(runs[1, , ])
    seconds <- apply(runs[2, , ], 1, min)
    c(
      E_ratio = energies[2] / energies[1], seconds = seconds[2],
      time_ratio = seconds[2] / seconds[1]
    )
  })
}

wide <- function(table, x) {
  compare(table, x, energy_against(x), c("mmd", "mmd_quantize", "mmd_quantize"), c(500, 100, 1000))
}

# The same slices score every subset, so the ratio is more precise than either estimate.
long <- function(x) {
  estimated <- function(rows) {
    set.seed(1)
    as.vector(mmd(x[rows, ], x, squared = TRUE, exact = FALSE))
  }
  compare("normal", x, estimated, "mmd_quantize", 10000)
}

table <- rbind(wide("embeddings", embedding_table(1e4, 768)), long(normal_table(1e6, 10)))
parallel::stopCluster(versions)
save_table(table, "wide")
