# Tasks on the workers of the user's future::plan(). A task has a `name`: those of its shards.

# Workers cannot report their work, so each pass over the shards counts as this much.
shard_pass_work <- 1e10

# NULL stands for this process. Others must be sent the variables and packages that `read` uses.
new_pool <- function(read) {
  if (!requireNamespace("future", quietly = TRUE) || inherits(future::plan(), "sequential")) {
    return(NULL)
  }
  home <- list2env(list(.mmdquant_read = read), parent = baseenv())
  needs <- future::getGlobalsAndPackages(quote(.mmdquant_read), envir = home)
  list(
    workers = future::nbrOfWorkers(), packages = needs$packages,
    globals = unclass(needs$globals)[names(needs$globals) != ".mmdquant_read"]
  )
}

# The list of keep(work(task, job)). `keep` sees the results in the order of the tasks, whichever
# ends first, and only a few wait for it at a time.
run_tasks <- function(pool, work, tasks, job, keep = identity) {
  futures <- vector("list", length(tasks))
  running <- integer()
  launched <- 0L
  is_busy <- function(j) !on_worker(tasks[[j]], future::resolved(futures[[j]]))
  # A future is made only when a worker is free. Otherwise future() would wait for the earlier
  # ones itself, and report the death of one as the failure of the next.
  await <- function(i) {
    since <- seconds_now()
    while (launched < i || i %in% running) {
      if (length(running) < pool$workers && launched < min(length(tasks), i + 4 * pool$workers)) {
        launched <<- launched + 1L
        futures[[launched]] <<- launch_task(pool, work, tasks[[launched]], job)
        running <<- c(running, launched)
      } else {
        # Ever longer pauses spare a cluster's scheduler.
        Sys.sleep(min(abs(seconds_now() - since) / 20, 5))
        running <<- Filter(is_busy, running)
      }
    }
    finished <- futures[[i]]
    futures[i] <<- list(NULL)
    on_worker(tasks[[i]], future::value(finished))
  }
  lapply(seq_along(tasks), function(i) {
    result <- if (is.null(pool)) try_task(work, tasks[[i]], job) else await(i)
    if (inherits(result, "mmdquant_error")) stop(result)
    count_work(shard_pass_work / length(tasks))
    keep(result)
  })
}

# `seed = NULL` leaves the worker's generator alone, so a `read` that sets a seed gets the same
# data there as here.
launch_task <- function(pool, work, task, job) {
  on_worker(task, future::future(
    quote(do.call(getNamespace("mmdquant")$try_task, .mmdquant_task)),
    substitute = FALSE, envir = globalenv(), seed = NULL, packages = pool$packages,
    globals = c(pool$globals, list(.mmdquant_task = list(work, task, job)))
  ))
}

# The package's own errors travel as values, so that all others are the worker's failures.
try_task <- function(work, task, job) {
  local_context(replace(job$control, "progress", FALSE))
  tryCatch(work(task, job), mmdquant_error = identity)
}

on_worker <- function(task, code) {
  tryCatch(code, error = function(cause) {
    abort(c(
      "The worker for {task$name} failed.",
      x = "{conditionMessage(cause)}",
      i = "If it died, it may have run out of memory or time. Set {.fn future::plan} again."
    ), "shard")
  })
}
