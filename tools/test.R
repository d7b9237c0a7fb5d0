# Builds the package in a temporary library and runs its tests, or the files that match a pattern:
#   Rscript tools/test.R [pattern]
source("tools/dependencies.R")
install_missing(c(declared_packages(c("Depends", "Imports")), "testthat"))
.libPaths(c(tempdir(), .libPaths()))
install_source()
Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
testthat::test_dir("tests/testthat",
  filter = if (length(pattern) > 0L) pattern[1], reporter = "check", package = "mmdquant",
  load_package = "installed"
)
