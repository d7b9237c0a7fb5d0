#' @section Where to start:
#' | Task | Function | Vignette |
#' |---|---|---|
#' | pick rows of a table | [mmd_quantize()], [mmd_quantize_shards()] | `mmdquant`, `large-data` |
#' | make test sets and folds | [mmd_split()], [mmd_vfold()] | `splitting` |
#' | thin a sampler's draws | [mmd_thin()] | `thinning` |
#' | design an experiment | [mmd_design()] | `designs` |
#' | solve for weights | [mmd_weights()], [mmd_solve()], [mmd_path()] | `method` |
#'
#' @section Limits:
#' A request past one of these is refused at once.
#'
#' | What | At most |
#' |---|---|
#' | runs of a design | 5,000 |
#' | factors of a target | 200 |
#' | strata, together with groups | 10,000 |
#' | values of [kernel_matrix()] | 2^28 |
#' | weights that the Newton solver moves at once | 4,096 |
#' | `size` in [mmd_solve()] and [mmd_path()] | 2,000 |
#'
#' @section Errors and messages:
#' Errors have the class `mmdquant_error`, and messages `mmdquant_message`.
#'
#' @section Reproducibility:
#' `set.seed()` fixes every result, whatever the number of threads. Another kind of processor may
#' round differently, and so pick other rows that are as good.
#' @keywords internal
#' @useDynLib mmdquant, .registration = TRUE, .fixes = "C_"
"_PACKAGE"
