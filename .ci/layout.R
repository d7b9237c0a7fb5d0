# Checks the layers of src/: a folder includes only itself and the folders below it.
layers <- c("base", "simd", "data", "kernel", "problem", "weights", "search", "blocks", ".")
# The searches that may call the solvers of weights.
path_stage <- "^search/path_stage[.][ch]$"
# R's headers that declare only linear algebra.
numeric_headers <- c("R_ext/BLAS.h", "R_ext/Lapack.h")

files <- list.files("src", "[.][ch]$", recursive = TRUE)
r_headers <- list.files(R.home("include"), recursive = TRUE)
layer <- function(file) match(dirname(file), layers)

include_fault <- function(file, header, quoted) {
  if (header %in% setdiff(r_headers, numeric_headers) && dirname(file) != ".") {
    "only src/r_* may use R's objects"
  } else if (!header %in% files) {
    if (quoted) "name a header by its path from src/"
  } else if (!isTRUE(layer(header) <= layer(file))) {
    "it is not in a lower layer"
  } else if (dirname(header) == "weights" && dirname(file) %in% c("search", "blocks")) {
    if (!grepl(path_stage, file)) "only the path stage may use it"
  }
}

file_faults <- function(file) {
  if (is.na(layer(file)) || (dirname(file) == ".") != startsWith(file, "r_")) {
    return(sprintf("src/%s is in no layer", file))
  }
  lines <- grep("^\\s*#\\s*include", readLines(file.path("src", file)), value = TRUE)
  headers <- sub('^[^<"]*[<"]([^>"]*).*', "\\1", lines)
  faults <- Map(include_fault, rep(file, length(lines)), headers, grepl('"', lines))
  sprintf("src/%s includes %s: %s", file, headers[lengths(faults) > 0L], unlist(faults))
}

faults <- unlist(lapply(files, file_faults))
writeLines(as.character(faults))
quit(status = length(faults) > 0L)
