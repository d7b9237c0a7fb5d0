# Runs small calls twice, the second time with gctorture() on inside each .Call(). Torturing R's
# own code too would take hours and show nothing about ours.
library(mmdquant)
namespace <- asNamespace("mmdquant")

table <- data.frame(size = c(NA, sqrt(1:29)), kind = letters[1:3], day = .Date(1:30), on = TRUE)
numbers <- cbind(sin(1:30), cos(1:30))
sparse <- Matrix::sparseMatrix(1:30, rep(1:10, 3), x = sqrt(1:30))
many <- cbind(sin(1:20000))
callback_space <- list(
  family = "callback", rows = 6, stored_rows = 6, callback = function(a, b) tcrossprod(a, b)
)

# A new entry point needs a call here that reaches it.
calls <- expression(
  mmd_quantize(table, 4)$indices,
  mmd_quantize(numbers, 4, kernel_gaussian(), method = "stochastic", weights = 1:30)$indices,
  mmd_quantize(numbers, 8, ordered = TRUE, effort = 0)$indices,
  mmd_quantize(dist(numbers), 4)$points,
  mmd_quantize(numbers, 6, groups = rep(1:10, 3))$indices,
  mmd_quantize(cbind(sin(1:1200)), 6, groups = rep(1:600, 2), effort = 0)$indices,
  mmd_quantize_shards(list(numbers, numbers + 1), 2, read = identity)$mmd,
  mmd_quantize_shards(list(many, many + 1), 2, read = identity, effort = 0)$mmd,
  mmd_partition(table, c(1, 2), match = "margins", strata = "kind")$part,
  mmd_sample(numbers, 4, prob = 1:30, effort = 0)$indices,
  mmd_solve(numbers, 0.001, 1e-4, weights = 1:30, solver = "newton")$weights,
  mmd_solve(numbers, 0.3, 1e-5, solver = "newton")$weights,
  mmd_solve(numbers, 0.3, solver = "stochastic", control = mmd_control(max_iter = 5))$weights,
  mmd_path(numbers, size = 5)$lambda1,
  mmd_weights(numbers, numbers + 0.5, ess = 20),
  mmd_weights(numbers, numbers[-1, ], moments = 1),
  predict(mmd_quantize(table, 4, equal_weights = FALSE, effort = 0), table),
  predict(mmd_quantize(numbers, 4, effort = 0), numbers, type = "distance"),
  mmd_test(table[1:12, ], table[13:30, ], permutations = 9)$columns,
  mmd_test(sparse[1:12, ], sparse[13:30, ], permutations = 9)$columns,
  mmd_test(rbind(many, many), rbind(many, many) + 1, kernel_gaussian(), permutations = 9)$p.value,
  project_simplex(1:3),
  as.matrix(mmd_design(4, target_uniform(c(0, 0), 1), effort = 0)),
  mmd(table[1:3, ], table),
  mmd(numbers[1:3, ], numbers, exact = FALSE),
  kernel_matrix(numbers),
  mmd_quantize(sparse, 4, scale = "unit", weights = 1:30)$indices,
  mmd(numbers[1:3, ], numbers, scale = "unit"),
  namespace$kernel_gram(callback_space),
  namespace$rough_target(namespace$bind_distance(t(numbers)), list(rows = 1:9), 10:30)$embedding,
  mmd_quantize(many, 2, effort = 0, control = mmd_control(progress = TRUE))$indices,
  .Call(namespace$C_sin_cos, 1:8 / 8),
  .Call(namespace$C_instruction_sets, NULL)
)

run_calls <- function(caller) {
  lapply(calls, function(call) {
    set.seed(1)
    suppressMessages(eval(call, list(.Call = caller), globalenv()))
  })
}

reached <- character()
tortured_call <- function(entry, ...) {
  # Drawing a progress bar is R's own code too, so a function that only allocates stands in for it.
  arguments <- lapply(list(entry, ...), function(value) {
    if (is.list(value) && is.function(value[["progress"]])) value$progress <- function(work) -work
    value
  })
  reached <<- union(reached, entry$name)
  on.exit(gctorture(FALSE))
  gctorture(TRUE)
  do.call(.Call, arguments)
}

expected <- run_calls(function(...) .Call(...))

# Byte code would skip the stand-in for .Call(), and setting a body drops it.
invisible(compiler::enableJIT(0))
for (name in ls(namespace)) {
  f <- namespace[[name]]
  if (is.function(f) && ".Call" %in% all.names(body(f))) {
    environment(f) <- list2env(list(.Call = tortured_call), parent = environment(f))
    body(f) <- body(f)
    utils::assignInNamespace(name, f, namespace)
  }
}
stopifnot(identical(run_calls(tortured_call), expected))

missed <- setdiff(names(getDLLRegisteredRoutines("mmdquant")$.Call), reached)
if (length(missed) > 0L) {
  stop("No call reaches ", toString(missed), call. = FALSE)
}
cat("Tortured:", reached, fill = TRUE)
