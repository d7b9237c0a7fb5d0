# The search over whole groups. The kernel between two groups is its sum over their pairs of rows.
# Many groups are searched in blocks of neighbours, which feel each other's errors through the
# kernel's values at a few landmarks.

single_block_groups <- 512L
block_groups <- 256L
# The kernel within a block of more rows comes from landmarks too, unless the table is small.
exact_block_rows <- 6000L

group_gram <- function(bound, across, down = NULL) {
  .Call(C_group_gram, bound, across, down, context())
}

# Improves the choice `taken` at its own size, and returns the new one.
search_groups <- function(job, taken) {
  layout <- job$layout
  n <- sum(layout$sizes[taken])
  if (!any(taken & layout$free) || all(taken[layout$free])) {
    return(taken)
  }
  pool <- group_pool(n, layout, taken, job$census)
  blocks <- list(pool)
  if (length(pool) > single_block_groups) {
    blocks <- cut_groups(group_positions(job, pool), pool)
    taken <- first_choices(n, layout, unlist(blocks), job$census)[[1]]
  }
  share <- group_shares(n, layout, pool, job$census)
  for (block in blocks) {
    rows <- sum(layout$sizes[block] * taken[block])
    share[block] <- share[block] * rows / sum(layout$sizes[block] * share[block])
  }
  whole <- length(blocks) == 1L && job$is_small(n)
  field <- if (!whole) far_field(job, n, share, blocks)
  counts <- stratum_counts(group_members(layout, taken)$rows, job$rules$strata)
  for (b in seq_along(blocks)) {
    block <- blocks[[b]]
    members <- group_members(layout, block)
    fit <- if (whole) {
      exact_fit(job, n, members, share[block])
    } else {
      far_fit(job$bound, members, field)
    }
    balance <- block_balance(job, members, taken[block], counts)
    problem <- c(fit, balance, list(
      sizes = as.double(members$sizes), share = share[block],
      work = (job$effort + 0.2) * min(4e5 + 1200 * length(members$rows), 400 * length(block)^2)
    ))
    chosen <- .Call(C_select_groups, problem, taken[block], new_seed(), context())
    counts[balance$present] <- counts[balance$present] + balance$cells %*% (chosen - taken[block])
    if (!whole) {
      field$potential <- field$potential + fit$reach %*% (chosen - share[block])
    }
    taken[block] <- chosen
  }
  taken
}

# Where few groups are wanted out of very many, a sample of them offers choice enough.
group_pool <- function(n, layout, taken, census) {
  free <- which(layout$free)
  share <- group_shares(n, layout, free, census)[free]
  free[taken[free] | stats::runif(length(free)) < pmax(48 * share, 4096 / length(free))]
}

single_rows <- function(rows) list(rows = rows, sizes = rep(1L, length(rows)))

# Coordinates for the groups, with any kernel: their likeness to a few rows, less its mean.
group_positions <- function(job, pool) {
  members <- group_members(job$layout, pool)
  marks <- single_rows(members$rows[spread_rows(length(members$rows), 16)])
  positions <- t(group_gram(job$bound, members, marks)) / members$sizes
  positions - rowMeans(positions)
}

# Halves the groups along their main direction until each part is a block.
cut_groups <- function(positions, groups) {
  parts <- ceiling(length(groups) / block_groups)
  if (parts == 1) {
    return(list(groups))
  }
  spread <- stats::cov(positions[spread_rows(length(groups), 256), , drop = FALSE])
  ranked <- order(positions %*% eigen(spread, symmetric = TRUE)$vectors[, 1])
  first <- seq_len(length(groups) * (parts %/% 2) / parts)
  do.call(c, lapply(list(ranked[first], ranked[-first]), function(half) {
    cut_groups(positions[half, , drop = FALSE], groups[half])
  }))
}

# The `potential` of the fractional choice's error at the landmarks, and the `basis` that turns a
# potential into Nystrom features.
far_field <- function(job, n, share, blocks) {
  bound <- job$bound
  largest <- max(vapply(blocks, function(block) sum(job$layout$sizes[block]), 0))
  marks <- unique(spread_rows(bound$rows, if (largest > exact_block_rows) 256 else 64, job$weights))
  gram <- kernel_gram(bound, marks)
  parts <- eigen(gram - outer(rowMeans(gram), colMeans(gram), `+`) + mean(gram), symmetric = TRUE)
  kept <- parts$values > 1e-9 * max(abs(gram))
  error <- share[job$rules$groups] - n * (job$weights %||% (1 / bound$rows))
  list(
    marks = single_rows(marks), potential = mean_embedding(bound, NULL, error, marks),
    basis = sweep(parts$vectors[, kept, drop = FALSE], 2L, sqrt(parts$values[kept]), `/`)
  )
}

far_fit <- function(bound, members, field) {
  reach <- group_gram(bound, members, field$marks)
  gram <- if (length(members$rows) <= exact_block_rows) {
    group_gram(bound, members)
  } else {
    crossprod(crossprod(field$basis, reach))
  }
  pull <- crossprod(reach, field$basis %*% crossprod(field$basis, field$potential))
  list(gram = gram, pull = pull, reach = reach)
}

exact_fit <- function(job, n, members, share) {
  gram <- group_gram(job$bound, members)
  # Equal shares of all rows are the target itself.
  if (is.null(job$weights) && length(members$rows) == job$bound$rows) {
    return(list(gram = gram, pull = gram %*% (share - n / job$bound$rows)))
  }
  potential <- -n * job$embedded()$embedding[members$rows]
  held <- group_members(job$layout, job$layout$fixed)$rows
  if (length(held) > 0L) {
    ones <- rep(1, length(held))
    potential <- potential +
      mean_embedding(job$bound, held, ones, members$rows)
  }
  list(gram = gram, pull = gram %*% share + rowsum(potential, rep(seq_along(share), members$sizes)))
}

# For the strata `present` in a block: each group's rows in them, and what the block owes them.
block_balance <- function(job, members, taken, counts) {
  strata <- job$rules$strata[members$rows]
  present <- as.integer(unique(strata))
  owner <- rep(seq_along(taken) - 1L, members$sizes)
  cell <- match(strata, present) + length(present) * owner
  cells <- tabulate(cell, length(present) * length(taken))
  cells <- matrix(as.double(cells), length(present), length(taken))
  quota <- stratum_quotas(sum(counts), job$census)[present] - counts[present] + c(cells %*% taken)
  list(present = present, cells = cells, quota = quota, low = floor(quota), high = ceiling(quota))
}

# As pick_rows() does, for rules with groups.
pick_groups <- function(job, n, scored) {
  check_group_room(n, job$layout)
  free <- which(job$layout$free)
  starts <- first_choices(n, job$layout, free[sample.int(length(free))], job$census)
  if (job$bound$rows > 2000L || length(free) > 64L) {
    starts <- starts[1]
  }
  tries <- lapply(starts, function(start) {
    started <- seconds_now()
    chosen <- search_groups(job, start)
    indices <- which(chosen[job$rules$groups])
    if (!scored && length(starts) == 1L) {
      return(list(indices = indices))
    }
    c(list(indices = indices), score_groups(job, indices, started))
  })
  best_try(tries, vapply(tries, function(try) {
    strata_fault(stratum_counts(try$indices, job$rules$strata), job$census)
  }, 0))
}

score_groups <- function(job, indices, started) {
  request <- new_request(length(indices), job$weights)
  if (job$is_small(request$n)) {
    request[c("embedding", "energy")] <- job$embedded()
  }
  seconds <- seconds_now() - started
  score <- score_subsets(job$bound, request, list(indices), new_seed())
  single_draw <- single_draw_squared(job$bound, job$weights, request$energy)
  report_stages(score, "anneal", seconds, single_draw, job$bound)
}
