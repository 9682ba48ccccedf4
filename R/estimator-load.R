#' Open a model directory
#'
#' A canned estimator's checkpoints say how it was made, so its directory alone is enough. Nothing
#' in a directory is R code, so give again any argument that held a function, and a custom
#' estimator's `model_fn`. A formula's terms are restored if they call only common functions; see
#' [input_fn()].
#'
#' A directory that [fit()][fit.tenterhook_estimator] wrote needs this function, which restores the
#' scaling of the data too. To open a directory that TensorFlow wrote, call the estimator's
#' constructor with it as `model_dir`.
#'
#' @param model_dir A string: the directory.
#' @param ... Named arguments for the estimator's constructor, in place of the stored ones; or
#'   `model_fn` and any others for [estimator()].
#' @returns An estimator, with the newest intact checkpoint's weights.
#' @examples
#' directory <- tempfile()
#' fit(linear_regressor(model_dir = directory), mpg ~ wt, data = mtcars)
#' predict(load_estimator(directory), data.frame(wt = 3))
#' @export
load_estimator <- function(model_dir, ...) {
  directory <- as_absolute_path(as_directory(model_dir))
  given <- list(...)
  check_named_list(given, arg = "...")
  loaded <- load_checkpoint(directory)
  origin <- if (is.null(given[["model_fn"]])) loaded$origin else list(constructor = "estimator")
  constructors <- c(canned_constructors, if (!is.null(given[["model_fn"]])) "estimator")
  if (!isTRUE(origin$constructor %in% constructors)) {
    abort_argument(c(
      "The checkpoint {.path {loaded$prefix}} does not say what model it holds.",
      i = "Give a custom estimator's {.arg model_fn}. For a model that TensorFlow saved, call its
           constructor with this {.arg model_dir}."
    ))
  }
  do.call(check_dots_unused, given[!names(given) %in% names(formals(origin$constructor))])
  args <- as.list(origin$args)
  args[names(given)] <- given
  lost <- names(Filter(has_lost_part, args))
  if (length(lost) > 0) {
    abort_argument("Give {.arg {lost}} again: a directory can't hold a function or a tensor.")
  }
  object <- do.call(origin$constructor, c(args, model_dir = directory), quote = TRUE)
  state <- state_of(object)
  if (!is.null(state$model$origin)) {
    # The constructor knows nothing of what fit() chose.
    origin$args <- state$model$origin$args
    origin$chosen <- setdiff(origin$chosen, names(given))
    state$model <- canned_model(origin)
  }
  adopt_checkpoint(object, loaded)
  object
}
