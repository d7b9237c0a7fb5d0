# Tasks on the workers of the user's future::plan(). A task has a `name`: those of its shards.

# Workers cannot report their work, so each pass over the shards counts as this much.
shard_pass_work <- 1e10

# NULL stands for this process. Others must be sent the variables and packages that `read` uses.
new_pool <- function(read) {
  if (!requireNamespace("future", quietly = TRUE) || inherits(future::plan(), "sequential")) {
    return(NULL)
  }
  home <- list2env(list(.mmdquant_read = read), parent = baseenv())
  refuse <- function(cause) {
    abort(c(
      "{.arg read} and the variables that it uses could not be sent to the workers.",
      x = "{conditionMessage(cause)}",
      i = "Put large data in files or in {.arg shards}, or raise {.code future.globals.maxSize}."
    ), "size")
  }
  needs <- tryCatch(future::getGlobalsAndPackages(quote(.mmdquant_read), home), error = refuse)
  list(
    workers = future::nbrOfWorkers(), packages = needs$packages,
    globals = unclass(needs$globals)[names(needs$globals) != ".mmdquant_read"]
  )
}

# The list of keep(work(task, config)). `keep` sees the results in the order of the tasks, whichever
# ends first, and only a few wait for it at a time.
run_tasks <- function(pool, work, tasks, config, keep = identity) {
  finish <- function(result) {
    count_work(shard_pass_work / length(tasks))
    keep(result)
  }
  if (is.null(pool)) {
    return(lapply(tasks, function(task) finish(run_task(work, task, config))))
  }
  config$packages <- column_packages()
  config$roster <- new_roster()
  futures <- replies <- vector("list", length(tasks))
  running <- integer()
  launched <- 0L
  is_done <- function(j) on_worker(tasks[[j]], future::resolved(futures[[j]]))
  on.exit(stop_workers(futures[running], config$roster))
  for (i in seq_along(tasks)) {
    since <- seconds_now()
    while (is.null(replies[[i]])) {
      # A future is made only when a worker is free. Otherwise future() would wait for the earlier
      # ones itself, and report the death of one as the failure of the next.
      if (length(running) < pool$workers && launched < min(length(tasks), i + 4 * pool$workers)) {
        launched <- launched + 1L
        futures[[launched]] <- launch_task(pool, work, tasks[[launched]], config)
        running <- c(running, launched)
        next
      }
      # Ever longer pauses spare a cluster's scheduler.
      Sys.sleep(min(abs(seconds_now() - since) / 20, 5))
      for (j in Filter(is_done, running)) {
        running <- setdiff(running, j)
        replies[[j]] <- task_reply(tasks[[j]], futures[[j]])
        futures[j] <- list(NULL)
      }
    }
    replies[[i]] <- finish(replies[[i]]$result)
  }
  replies
}

launch_task <- function(pool, work, task, config) {
  on_worker(task, future::future(
    quote(do.call(getNamespace("mmdquant")$serve_task, .mmdquant_task)),
    substitute = FALSE, envir = globalenv(), seed = NULL, packages = pool$packages,
    globals = c(pool$globals, list(.mmdquant_task = list(work, task, config)))
  ))
}

# A task runs in the state of the caller's session, and leaves its own session as it was.
run_task <- function(work, task, config) {
  own <- session_state()
  on.exit(set_session_state(own))
  set_session_state(config$session)
  local_context(replace(config$control, "progress", FALSE))
  work(task, config)
}

# The package's own errors travel as values, so that all others are the worker's failures.
serve_task <- function(work, task, config) {
  result <- while_listed(config$roster, {
    load_packages(config$packages)
    tryCatch(run_task(work, task, config), mmdquant_error = identity)
  })
  list(result = result, packages = column_packages())
}

# The packages that `read` loaded on a worker are needed here too, to join its rows.
task_reply <- function(task, future) {
  reply <- on_worker(task, future::value(future))
  if (inherits(reply$result, "mmdquant_error")) stop(reply$result)
  if (inherits(reply$result, "interrupt")) on_worker(task, stop("It was interrupted."))
  load_packages(reply$packages)
  reply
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
