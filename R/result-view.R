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
  columns <- if (has_own_axes(x, bound)) own_columns(take_rows(x, kept))
  form <- if (length(columns) %in% 1:2) {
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

# A few more columns may be ids or constants, which the bound kernel has left out.
has_own_axes <- function(x, bound) {
  if (is.null(bound$values)) {
    return(bound$kernel$name == "function" && NCOL(x) <= 2L && is_all_numbers(x))
  }
  NCOL(x) <= 2L || (nrow(bound$values) <= 2L && NCOL(x) <= 10L)
}

is_all_numbers <- function(x) all(vapply(if (is.data.frame(x)) x else list(x), is.numeric, NA))

own_columns <- function(x) {
  table <- read_table(x, "x")
  columns <- lapply(seq_along(table$names), own_column, table)
  names(columns) <- if (table$named || length(columns) > 1L) table$names else "x"
  telling <- vapply(columns, function(column) {
    distinct <- if (is.factor(column)) nlevels(column) else 0L
    distinct <= max(few_levels, table$rows / 2) && !all(column %in% column[1])
  }, NA)
  if (any(telling)) columns[telling] else columns
}

# Column j of a table as numbers, dates, times or a factor.
own_column <- function(j, table) {
  data <- table$data[[j]]
  if (length(data) > table$rows) {
    data <- data[table$first[j] + seq_len(table$rows)]
  }
  kind <- table$kind[j]
  text <- table$text[[j]]
  if (is.logical(data)) {
    return(factor(data))
  }
  if (kind == "text") {
    kind <- intersect(quantity_forms, text$form)[1]
    if (text$factor || sum((text$form %in% kind)[data]) <= sum((text$form == "word")[data])) {
      sorted <- text$level[order(as_utf8(text$level), method = "radix", na.last = NA)]
      levels <- intersect(text$ranks %||% sorted, text$level)
      return(factor(text$level, levels)[data])
    }
    data <- text$value[data]
  }
  values <- as.double(data) / table$step[j]
  if (kind != "time") {
    return(values)
  }
  if (table$step[j] == 1) .POSIXct(values, attr(data, "tzone") %||% "UTC") else .Date(values)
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
