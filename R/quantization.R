# The result of mmd_quantize(). It is plain data, and `format_version` tells later releases how to
# read a saved one.

new_quantization <- function(found, x, space, method) {
  indices <- found$indices
  points <- if (inherits(x, "dist")) take_distances(x, space, indices) else take_rows(x, indices)
  structure(c(
    list(indices = indices, points = points, weights = rep(1 / length(indices), length(indices))),
    found[c("mmd", "mmd_se", "equivalent_n", "stages")],
    list(kernel = space$kernel, method = method, rows = space$rows, format_version = 1L)
  ), class = "mmd_quantization")
}
