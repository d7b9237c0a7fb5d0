# .ci/sweep.R runs many more of these calls, on larger tables too.
test_that("values of any size give a valid result or a classed error", {
  skip_on_cran()
  skip_if_not_installed("rsample")
  calls <- do.call(rbind, lapply(seq_len(6 * length(sweep_entries)), sweep_call))
  expect_identical(do.call(paste, sweep_faults(calls)), character())
  # Refusing everything would not do.
  expect_setequal(calls$entry[calls$outcome == "valid"], names(sweep_entries))
  expect_gt(mean(calls$outcome == "valid"), 0.6)
})
