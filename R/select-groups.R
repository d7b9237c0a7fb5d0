# The search over whole groups. The kernel between two groups is its sum over their pairs of rows.
# Many groups are searched in blocks of neighbours, which feel each other's errors through the
# kernel's values at a few landmarks.

single_block_groups <- 512L
block_groups <- 256L
# The kernel within a block of more rows comes from landmarks too, unless the table is small.
exact_block_rows <- 6000L

group_gram <- function(space, across, down = NULL, host = new_host()) {
  .Call(C_group_gram, space, across, down, host)
}

# Improves the choice `taken` at its own size, and returns the new one.
search_groups <- function(job, taken, host) {
  layout <- job$layout
  n <- sum(layout$sizes[taken])
  if (!any(taken & layout$free) || all(taken[layout$free])) {
    return(taken)
  }
  pool <- group_pool(n, layout, taken, job$census)
  blocks <- list(pool)
  if (length(pool) > single_block_groups) {
    blocks <- cut_groups(group_positions(job, pool, host_part(host, 0, 0)), pool)
    taken <- first_choices(n, layout, unlist(blocks), job$census)[[1]]
  }
  share <- group_shares(n, layout, pool, job$census)
  for (block in blocks) {
    rows <- sum(layout$sizes[block] * taken[block])
    share[block] <- share[block] * rows / sum(layout$sizes[block] * share[block])
  }
  whole <- length(blocks) == 1L && job$is_small(n)
  field <- if (!whole) far_field(job, n, share, blocks, host_part(host, 0, 0))
  counts <- stratum_counts(group_members(layout, taken)$rows, job$rules$strata)
  for (b in seq_along(blocks)) {
    block <- blocks[[b]]
    part <- host_part(host, (b - 1) / length(blocks), b / length(blocks))
    members <- group_members(layout, block)
    fit <- if (whole) {
      exact_fit(job, n, members, share[block], host_part(part, 0, 0.7))
    } else {
      far_fit(job$space, members, field, host_part(part, 0, 0.7))
    }
    balance <- block_balance(job, members, taken[block], counts)
    problem <- c(fit, balance, list(
      sizes = as.double(members$sizes), share = share[block],
      work = (job$effort + 0.2) * min(4e5 + 1200 * length(members$rows), 400 * length(block)^2)
    ))
    chosen <- .Call(C_select_groups, problem, taken[block], new_seed(), host_part(part, 0.7, 1))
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
group_positions <- function(job, pool, host) {
  members <- group_members(job$layout, pool)
  marks <- single_rows(members$rows[spread_rows(length(members$rows), 16)])
  positions <- t(group_gram(job$space, members, marks, host)) / members$sizes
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
far_field <- function(job, n, share, blocks, host) {
  space <- job$space
  largest <- max(vapply(blocks, function(block) sum(job$layout$sizes[block]), 0))
  marks <- unique(spread_rows(space$rows, if (largest > exact_block_rows) 256 else 64, job$weights))
  gram <- space_gram(space, marks, host = host)
  parts <- eigen(gram - outer(rowMeans(gram), colMeans(gram), `+`) + mean(gram), symmetric = TRUE)
  kept <- parts$values > 1e-9 * max(abs(gram))
  error <- share[job$rules$groups] - n * (job$weights %||% (1 / space$rows))
  list(
    marks = single_rows(marks), potential = space_embedding(space, NULL, error, marks, host),
    basis = sweep(parts$vectors[, kept, drop = FALSE], 2L, sqrt(parts$values[kept]), `/`)
  )
}

far_fit <- function(space, members, field, host) {
  reach <- group_gram(space, members, field$marks, host_part(host, 0, 0))
  gram <- if (length(members$rows) <= exact_block_rows) {
    group_gram(space, members, host = host)
  } else {
    crossprod(crossprod(field$basis, reach))
  }
  pull <- crossprod(reach, field$basis %*% crossprod(field$basis, field$potential))
  list(gram = gram, pull = pull, reach = reach)
}

exact_fit <- function(job, n, members, share, host) {
  gram <- group_gram(job$space, members, host = host_part(host, 0, 0.5))
  host <- host_part(host, 0.5, 1)
  # Equal shares of all rows are the target itself.
  if (is.null(job$weights) && length(members$rows) == job$space$rows) {
    return(list(gram = gram, pull = gram %*% (share - n / job$space$rows)))
  }
  potential <- -n * job$embedded(host)$embedding[members$rows]
  held <- group_members(job$layout, job$layout$fixed)$rows
  if (length(held) > 0L) {
    ones <- rep(1, length(held))
    potential <- potential +
      space_embedding(job$space, held, ones, members$rows, host_part(host, 1, 1))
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
pick_groups <- function(job, n, host, scored) {
  check_group_room(n, job$layout)
  free <- which(job$layout$free)
  starts <- first_choices(n, job$layout, free[sample.int(length(free))], job$census)
  if (job$space$rows > 2000L || length(free) > 64L) {
    starts <- starts[1]
  }
  tries <- lapply(starts, function(start) {
    started <- seconds_now()
    chosen <- search_groups(job, start, host_part(host, 0, 0.7))
    indices <- which(chosen[job$rules$groups])
    if (!scored && length(starts) == 1L) {
      return(list(indices = indices))
    }
    c(list(indices = indices), score_groups(job, indices, started, host_part(host, 0.7, 1)))
  })
  best_try(tries, vapply(tries, function(try) {
    strata_fault(stratum_counts(try$indices, job$rules$strata), job$census)
  }, 0))
}

score_groups <- function(job, indices, started, host) {
  request <- new_request(length(indices), job$weights)
  if (job$is_small(request$n)) {
    request[c("embedding", "energy")] <- job$embedded(host)
  }
  seconds <- seconds_now() - started
  host <- host_part(host, 1, 1)
  score <- score_subsets(job$space, request, list(indices), new_seed(), host)
  single_draw <- single_draw_squared(job$space, job$weights, request$energy, host)
  report_stages(score, "anneal", seconds, single_draw, job$space)
}
