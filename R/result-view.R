# A view is what a result keeps of its table in order to be plotted: a spread of `background` rows
# and then the chosen rows, in one of three forms.
#   columns                        one or two columns, in the user's units
#   values, mismatch, dims         coordinates of the bound kernel, up to `view_dims` of its `dims`
#   gram, landmarks, unit          kernel values between the rows and a few of them

view_rows <- 2000L
view_dims <- 100L
view_landmarks <- 16L

# All of `rows` are kept, so a caller with very many should pass a spread of them.
new_view <- function(x, bound, rows, weights = NULL) {
  dims <- if (is.null(bound$values)) 2L * view_landmarks else nrow(bound$values)
  count <- min(view_rows, 50000L %/% min(dims, view_dims))
  background <- unique(spread_rows(bound$rows, count, weights))
  kept <- c(background, rows)
  columns <- own_columns(x, bound, kept)
  form <- if (!is.null(columns)) {
    list(columns = columns)
  } else if (is.null(bound$values)) {
    landmarks <- spread_rows(length(background), view_landmarks)
    list(
      gram = kernel_gram(bound, kept, background[landmarks]), landmarks = landmarks,
      distances = inherits(x, "dist"), unit = bound$unit
    )
  } else {
    axes <- spread_rows(dims, view_dims)
    coded <- axes - (dims - length(bound$mismatch))
    list(
      values = bound$values[axes, kept, drop = FALSE], mismatch = bound$mismatch[coded[coded > 0]],
      dims = dims
    )
  }
  c(list(background = length(background)), form)
}

# The one or two columns that the distance rests on, or NULL.
own_columns <- function(x, bound, rows) {
  recipe <- bound$recipe
  if (is.null(recipe) && NCOL(x) <= 2L && is_numeric_table(x, bound$kernel)) {
    recipe <- quiet_recipe(take_rows(x, rows))
  }
  used <- sort(unique(recipe$column))
  if (!is.null(recipe) && length(used) <= 2L) {
    columns <- plain_columns(take_rows(x, rows), recipe, if (length(used) > 0L) used else 1L)
    columns <- lapply(columns, function(column) if (is.factor(column)) factor(column) else column)
    if (recipe$named || length(recipe$names) > 1L) columns else list(x = columns[[1]])
  }
}

is_numeric_table <- function(x, kernel) {
  numeric <- vapply(if (is.data.frame(x)) x else list(x), is.numeric, NA)
  !is.null(kernel$factors) || (kernel$name == "function" && all(numeric))
}

# `background` and `chosen` are data frames of one or two columns, which hold numbers, dates, times
# or factors, and may have missing values. `labels` names their axes.
view_coordinates <- function(view) {
  columns <- view$columns %||%
    if (is.null(view$gram)) principal_components(view) else landmark_components(view)
  behind <- seq_len(view$background)
  list(
    background = list2DF(lapply(columns, `[`, behind)),
    chosen = list2DF(lapply(columns, `[`, -behind)), labels = names(columns)
  )
}

principal_components <- function(view) {
  numeric <- nrow(view$values) - length(view$mismatch)
  indicators <- lapply(seq_along(view$mismatch), function(d) {
    codes <- view$values[numeric + d, ]
    commonest <- utils::head(order(-tabulate(codes + 1)), 20L) - 1
    outer(commonest, codes, `==`) * sqrt(view$mismatch[d] / 2)
  })
  values <- do.call(rbind, c(list(view$values[seq_len(numeric), , drop = FALSE]), indicators))
  behind <- seq_len(view$background)
  values <- values - rowMeans(values[, behind, drop = FALSE])
  axes <- leading_axes(tcrossprod(values[, behind, drop = FALSE]))
  note <- if (view$dims > view_dims) paste0(" in ", view_dims, " of the columns")
  name_components(
    crossprod(values, axes$vectors),
    paste0("Component %d (", round(100 * axes$share), "%% of variance", note, ")")
  )
}

# Kernel principal components by the Nystrom method. On squared distances this is classical
# scaling, which gives points in a plane their places back.
landmark_components <- function(view) {
  gram <- if (view$distances) -view$gram^2 / 2 else view$gram
  gram <- gram - rowMeans(gram)
  gram <- sweep(gram, 2L, colMeans(gram[view$landmarks, , drop = FALSE]))
  axes <- leading_axes(gram[view$landmarks, , drop = FALSE])
  unit <- if (view$distances) view$unit else sqrt(view$unit)
  name_components(
    sweep(gram %*% axes$vectors, 2L, sqrt(axes$values), `/`) * unit,
    if (view$distances) "Principal coordinate %d" else "Kernel principal component %d"
  )
}

# The first eigenvector, and the second unless it is rounding error. Each has its largest entry
# positive, so that a plot is not mirrored by another LAPACK.
leading_axes <- function(symmetric) {
  found <- eigen(symmetric, symmetric = TRUE)
  values <- pmax(found$values, .Machine$double.xmin)
  kept <- seq_len(min(2L, sum(values >= 1e-10 * values[1])))
  vectors <- found$vectors[, kept, drop = FALSE]
  signs <- apply(vectors, 2L, function(vector) sign(vector[which.max(abs(vector))]))
  list(
    vectors = sweep(vectors, 2L, signs, `*`), values = values[kept],
    share = values[kept] / sum(values)
  )
}

name_components <- function(scores, template) {
  stats::setNames(unname(split(scores, col(scores))), sprintf(template, seq_len(ncol(scores))))
}
