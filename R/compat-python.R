#' Functions that would set up Python
#'
#' tenterhook has its own engine and uses neither Python nor TensorFlow. These functions exist so
#' that scripts which call them still run: each says that nothing is needed, and does nothing.
#' [engine_info()] describes the engine.
#'
#' @param method,conda,version,envname,conda_python_version,python_version Strings. Not used.
#' @param python,condaenv,virtualenv Strings. Not used.
#' @param extra_packages A character vector. Not used.
#' @param restart_session,pip_ignore_installed,required Flags. Not used.
#' @param ... Not used.
#' @returns `NULL`, invisibly. `tf_config()` returns `list(available = TRUE)`, invisibly, for
#'   scripts that check it before they go on.
#' @examples
#' install_tensorflow()
#' use_python("python3")
#' use_condaenv("r-tensorflow")
#' use_virtualenv("r-tensorflow")
#' tf_config()
#' @export
install_tensorflow <- function(method = c("auto", "virtualenv", "conda"), conda = "auto",
                               version = "default", envname = NULL, extra_packages = NULL,
                               restart_session = TRUE, conda_python_version = NULL, ...,
                               pip_ignore_installed = TRUE, python_version = conda_python_version) {
  note_no_python("install_tensorflow")
}

#' @rdname install_tensorflow
#' @export
use_python <- function(python, required = NULL) note_no_python("use_python")

#' @rdname install_tensorflow
#' @export
use_condaenv <- function(condaenv = NULL, conda = "auto", required = NULL) {
  note_no_python("use_condaenv")
}

#' @rdname install_tensorflow
#' @export
use_virtualenv <- function(virtualenv = NULL, required = NULL) note_no_python("use_virtualenv")

#' @rdname install_tensorflow
#' @export
tf_config <- function() {
  note_no_python("tf_config")
  invisible(list(available = TRUE))
}

note_no_python <- function(caller) {
  inform_user(c(
    "{.fn {caller}} is not needed: tenterhook uses neither Python nor TensorFlow.",
    i = "{.fn engine_info} describes its own engine."
  ))
  invisible()
}

#' Keras models can't be converted
#'
#' A Keras model lives in Python, so this is always an error. Write its layers in a model function,
#' with [layer_dense()] and its kin, and give that to [estimator()].
#'
#' @param keras_model A Keras model. Not used.
#' @param keras_model_path,model_dir Strings. Not used.
#' @param custom_objects A named list. Not used.
#' @param config A [run_config()]. Not used.
#' @returns Nothing: it signals an error of class `tenterhook_unavailable`.
#' @examples
#' try(keras_model_to_estimator())
#' @export
keras_model_to_estimator <- function(keras_model = NULL, keras_model_path = NULL,
                                     custom_objects = NULL, model_dir = NULL, config = NULL) {
  abort_as("unavailable", c(
    "A Keras model can't be converted, as tenterhook does not use Python.",
    i = "Write its layers in a model function, and give that to {.fn estimator}."
  ))
}
