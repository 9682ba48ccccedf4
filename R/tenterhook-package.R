#' tenterhook: estimators with hooks, on a native engine
#'
#' tenterhook fits linear models, neural networks and boosted trees, and lets you watch and steer
#' their training. R describes a model, and the package's own C++ engine runs it.
#'
#' Start with [fit()][fit.tenterhook_estimator], which takes a model such as [linear_regressor()],
#' [dnn_classifier()] or [boosted_trees_classifier()], a formula and a data frame.
#' `vignette("tenterhook")` walks through it, and goes on to [hooks][session_run_hook].
#' `vignette("styles")` says when to use [train()], [estimator()] and the other ways to train.
#' `vignette("interactive")` covers work in RStudio, and `vignette("tfestimators")` is for those who
#' come from that package. `vignette(package = "tenterhook")` lists the rest.
#'
#' @section Options:
#' * `tenterhook.threads`: the most threads that the engine uses. The default is
#'   the number of processors, up to 8, which the ranks of an MPI job share out. On Linux, a
#'   container's CPU quota counts as that many processors, rounded up. Results never depend on it.
#' * `tenterhook.device`: `"auto"` (the default), `"cpu"` or `"gpu"`, as in
#'   [session_config()]. `vignette("gpu")` has the details.
#' * `tenterhook.quiet`: `TRUE` silences messages, logging hooks and progress
#'   bars.
#'
#' The environment variable `TENTERHOOK_ISA` (`avx512`, `avx2`, `neon` or `baseline`)
#' caps the instruction set; [engine_info()] shows the one in use. [session_config()] describes
#' `TENTERHOOK_EMULATE_BFLOAT16`.
#'
#' @section Errors:
#' R itself may refuse a call that lacks an argument, or has an unknown one. Every other error
#' inherits from `tenterhook_error` and from one of:
#'
#' | Class | Meaning |
#' |---|---|
#' | `tenterhook_invalid_argument` | An argument has a wrong type, shape or value. |
#' | `tenterhook_bad_data` | A column, row or label can't be used. |
#' | `tenterhook_not_found` | A column, tensor, variable or trained model is missing. |
#' | `tenterhook_checkpoint_mismatch` | The weights belong to another model. |
#' | `tenterhook_data_loss` | A file, or stored weights, are damaged. |
#' | `tenterhook_io` | A file can't be read or written. |
#' | `tenterhook_nan_loss` | Training diverged. |
#' | `tenterhook_out_of_range` | There was no batch to read. |
#' | `tenterhook_resource_exhausted` | The memory needed is more than there is. |
#' | `tenterhook_unavailable` | A feature, device or session can't be used. |
#'
#' An error in a hook's own code keeps its class, and gains the fields `hook`,
#' `event` and `step`.
#'
#' @useDynLib tenterhook, .registration = TRUE
#' @importFrom stats predict
#' @keywords internal
#' @importFrom rlang %||% caller_arg env_clone is_bare_list is_call is_formula is_interactive
#' @importFrom rlang is_missing is_named2 names2
"_PACKAGE"

#' @importFrom magrittr %>%
#' @export
magrittr::`%>%`

# The package's mutable state.
the <- new.env(parent = emptyenv())
the$graph <- NULL
the$eager_graph <- NULL
the$import_eager <- NULL
the$in_eager_step <- FALSE
the$builds_own_nodes <- FALSE
the$directory_holders <- list()
the$column_names <- NULL
the$name_row <- NULL
the$open_queries <- list()
the$zones <- NULL
the$job <- NULL
the$tensorboards <- list()
the$said_once <- character()
the$bytes_after_collection <- 0
the$most_values_in_memory <- 4e6

.onLoad <- function(libname, pkgname) {
  # Importing tibble would double the time that this package takes to load.
  delayedAssign("glimpse", tibble::glimpse, assign.env = asNamespace(pkgname))
  # Loading parsnip from here would take a second.
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_parsnip_engines())
  if (isNamespaceLoaded("parsnip")) register_parsnip_engines()
  setHook(packageEvent("marginaleffects", "onLoad"), function(...) register_with_marginaleffects())
  if (isNamespaceLoaded("marginaleffects")) register_with_marginaleffects()
}
