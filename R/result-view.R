# A view is what a result keeps in order to be plotted: a spread of `background` rows of the target
# and then the chosen rows. It has one or two of these forms:
#   columns, margins               up to `view_columns` columns in the user's units, and the
#                                  target's distribution in each (no `margins` in the first release)
#   values, mismatch, dims         coordinates of the bound kernel, up to `view_dims` of its `dims`
#   components                     the first principal components, for many sparse coordinates
#   gram, landmarks, unit          kernel values between the rows and a few of them

view_rows <- 2000L
view_dims <- 100L
view_columns <- 50L
view_landmarks <- 16L

# All of `rows` are kept, so a caller with very many should pass a spread of them. A `target` that
# is not `x` itself has the last rows of the bound kernel, and `weights` are those of the target.
new_view <- function(x, bound, rows, weights = NULL, target = x) {
  total <- count_rows(target)
  recipe <- view_recipe(target, bound, weights)
  used <- sort(unique(recipe$column))
  shown <- utils::head(used[order(-as.double(recipe$importance[used]))], view_columns)
  dims <- if (is.null(bound$values)) 2L * view_landmarks else nrow(bound$values)
  stored <- if (is_sparse(bound$values) && dims > view_dims) 2L else min(dims, view_dims)
  count <- min(view_rows, 45000L %/% (stored + length(shown)))
  background <- unique(spread_rows(total, count, weights))
  view <- list(background = length(background))
  if (!is.null(recipe)) {
    shown <- if (length(used) > 0L) shown else 1L
    behind <- seq_along(background)
    even <- spread_rows(total, 5000L, weights)
    sample <- plain_columns(target, recipe, shown, c(background, even))
    chosen <- plain_columns(x, recipe, shown, rows)
    view$columns <- Map(join_column, lapply(sample, `[`, behind), chosen)
    view$margins <- lapply(lapply(sample, `[`, -behind), column_margin)
    if (!recipe$named && length(recipe$names) == 1L) {
      names(view$columns) <- names(view$margins) <- "x"
    }
  }
  if (!is.null(recipe) && length(used) <= 2L) {
    return(view)
  }
  c(view, view_geometry(x, bound, background + bound$rows - total, rows))
}

view_geometry <- function(x, bound, background, rows) {
  if (is.null(bound$values)) {
    landmarks <- spread_rows(length(background), view_landmarks)
    return(list(
      gram = kernel_gram(bound, c(background, rows), background[landmarks]), landmarks = landmarks,
      distances = inherits(x, "dist"), unit = bound$unit
    ))
  }
  dims <- nrow(bound$values)
  if (!is_dense(bound) && dims > view_dims) {
    return(list(components = sparse_components(bound$values[, c(background, rows), drop = FALSE])))
  }
  axes <- spread_rows(dims, view_dims)
  coded <- axes - (dims - length(bound$mismatch))
  list(
    values = as.matrix(bound$values[axes, c(background, rows), drop = FALSE]),
    mismatch = bound$mismatch[coded[coded > 0]], dims = dims
  )
}

# A kernel that reads no table by the package's rules may still have one to show.
view_recipe <- function(x, bound, weights) {
  finite <- function(column) is.numeric(column) && !any(is.infinite(column))
  plain <- bound$kernel$name == "function" && NCOL(x) <= view_columns &&
    all(vapply(if (is.data.frame(x)) x else list(x), finite, NA))
  bound$recipe %||% if (plain || !is.null(bound$values)) quiet_recipe(x, weights)
}

join_column <- function(background, chosen) {
  column <- c(background, chosen)
  if (is.factor(column) || is.logical(column)) factor(column) else column
}

# For numbers, 200 evenly spaced quantiles, of which the missing values have their share. For a
# factor, the shares of its 20 commonest levels.
column_margin <- function(column) {
  if (!is.factor(column) && !is.logical(column)) {
    ranks <- ceiling((1:200 - 0.5) / 200 * length(column))
    return(column[order(column, method = "radix")[ranks]])
  }
  column <- factor(column, exclude = NULL)
  shares <- stats::setNames(tabulate(column) / length(column), levels(column))
  shares[sort(utils::head(order(-shares), 20L))]
}

# `background` and `chosen` are data frames of the columns `cols`, or else of one or two that show
# the whole. They hold numbers, dates, times or factors, and may have missing values.
view_coordinates <- function(view, cols = NULL) {
  columns <- if (!is.null(cols)) {
    view_choice(view, cols)
  } else if (!is.null(view$gram)) {
    landmark_components(view)
  } else if (!is.null(view$values)) {
    principal_components(view)
  } else {
    view[["components"]] %||% view$columns
  }
  behind <- seq_len(view$background)
  list(
    background = list2DF(lapply(columns, `[`, behind)),
    chosen = list2DF(lapply(columns, `[`, -behind)), labels = names(columns)
  )
}

view_choice <- function(view, cols) {
  if (is.null(view$columns)) {
    abort(c(
      "This result keeps no columns to plot.",
      i = "It has none if it was made from distances, a Gram matrix or a list, or from more than two
           columns by version 0.1.0. {.fn mmd_balance} compares it with a table."
    ))
  }
  view$columns[select_columns(cols, names(view$columns), length(view$columns), "cols")]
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
