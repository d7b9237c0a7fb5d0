# Lints every R file. Each folder sees the names that its files have when they run.
shared <- list(
  "tests" = Sys.glob("tests/testthat/helper-*.R"),
  "inst" = Sys.glob("inst/benchmarks/common.R")
)

# Stand-ins for the names that `files` assign, since running the files could take long.
assigned_names <- function(files) {
  calls <- do.call(c, lapply(files, parse, keep.source = FALSE))
  assignments <- Filter(function(call) is.call(call) && identical(call[[1]], quote(`<-`)), calls)
  names <- vapply(assignments, function(call) deparse(call[[2]])[1], "")
  sapply(names, function(name) function(...) NULL, simplify = FALSE)
}

lint_folder <- function(folder) {
  attach(assigned_names(shared[[folder]]), name = "shared", warn.conflicts = FALSE)
  on.exit(detach("shared"))
  if (folder == "tests") {
    library(testthat)
    on.exit(detach("package:testthat"), add = TRUE)
  }
  files <- list.files(folder, "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
  do.call(rbind, lapply(files, function(file) as.data.frame(lintr::lint(file))))
}

lints <- do.call(rbind, lapply(c("R", "tests", "inst", "vignettes", "tools", ".ci"), lint_folder))
files <- sub(paste0(getwd(), "/"), "", lints$filename, fixed = TRUE)
writeLines(sprintf("%s:%d: %s", files, lints$line_number, lints$message))
quit(status = nrow(lints) > 0L)
