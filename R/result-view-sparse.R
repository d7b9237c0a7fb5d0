# The first two principal components of sparse points, by subspace iteration. All the rows that are
# shown take part: in many dimensions, a row that did not would be drawn nearer to the centre.
sparse_components <- function(values) {
  values <- values[sort(unique(c(1L, values@i + 1L))), , drop = FALSE]
  count <- ncol(values)
  centred <- function(scores) sweep(scores, 2L, colMeans(scores))
  gram_times <- function(scores) {
    centred(Matrix::as.matrix(Matrix::crossprod(values, values %*% centred(scores))))
  }
  basis <- outer(seq_len(count)^2, sqrt(c(2, 3, 5, 7, 11, 13))) %% 1
  for (step in 1:12) {
    basis <- qr.Q(qr(gram_times(basis)))
  }
  axes <- leading_axes(crossprod(basis, gram_times(basis)))
  total <- sum(values@x^2) - sum(Matrix::rowSums(values)^2) / count
  share <- pmin(axes$values / max(total, .Machine$double.xmin), 1)
  name_components(
    sweep(basis %*% axes$vectors, 2L, sqrt(axes$values), `*`),
    paste0("Component %d (", signif(100 * share, 2), "%% of variance)")
  )
}
