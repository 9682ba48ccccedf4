#' Flags and run directories, through tfruns
#'
#' These call the functions of the same names in the tfruns package, and are an error of class
#' `tenterhook_unavailable` if it is not installed. `flags()` declares a script's settings, which
#' a YAML file, the command line or `tfruns::training_run()` can then override.
#'
#' `tfruns::training_run()` looks for TensorFlow through reticulate, which may download Python to do
#' so. `Sys.setenv(RETICULATE_PYTHON = "none")` prevents that.
#'
#' @param ... Flags, from the `flag_*()` functions.
#' @param config A string: the section of `file` to read.
#' @param file A string: the path of a YAML file of values. The default need not exist.
#' @param arguments A character vector of command-line arguments, such as `"--steps=10"`.
#' @param name A string.
#' @param default One value of the flag's type.
#' @param description A string or `NULL`.
#' @returns `flags()` returns a named list of the values, and `flag_*()` a flag for it. `run_dir()`
#'   returns the directory of the active run, or the working directory if there is none.
#' @examplesIf requireNamespace("tfruns", quietly = TRUE)
#' settings <- flags(
#'   flag_integer("steps", 100), flag_numeric("rate", 0.1), flag_string("activation", "relu"),
#'   flag_boolean("shuffle", TRUE),
#'   arguments = "--steps=10"
#' )
#' settings$steps
#' run_dir()
#' @export
flags <- function(..., config = Sys.getenv("R_CONFIG_ACTIVE", unset = "default"),
                  file = "flags.yml", arguments = commandArgs(TRUE)) {
  check_string(config)
  check_string(file)
  check_that(arguments, is.character(arguments), "a character vector", "arguments", TRUE)
  check_tfruns("flags")
  # The active run supplies these two, but only if tfruns sees that they were left out.
  given <- list(config = config, file = file)[c(!missing(config), !missing(file))]
  do.call(tfruns::flags, c(list(..., arguments = arguments), given))
}

#' @rdname flags
#' @export
flag_boolean <- function(name, default, description = NULL) {
  check_flag_parts(name, default, description, "flag_boolean")
  tfruns::flag_boolean(name, default, description)
}

#' @rdname flags
#' @export
flag_integer <- function(name, default, description = NULL) {
  check_flag_parts(name, default, description, "flag_integer")
  tfruns::flag_integer(name, default, description)
}

#' @rdname flags
#' @export
flag_numeric <- function(name, default, description = NULL) {
  check_flag_parts(name, default, description, "flag_numeric")
  tfruns::flag_numeric(name, default, description)
}

#' @rdname flags
#' @export
flag_string <- function(name, default, description = NULL) {
  check_flag_parts(name, default, description, "flag_string")
  tfruns::flag_string(name, default, description)
}

#' @rdname flags
#' @export
run_dir <- function() {
  check_tfruns("run_dir")
  tfruns::run_dir()
}

# A run can be active only if tfruns is loaded, so this never loads it.
active_run_dir <- function() {
  if (isNamespaceLoaded("tfruns") && tfruns::is_run_active()) tfruns::run_dir()
}

check_flag_parts <- function(name, default, description, caller) {
  check_string(name)
  check_given(default)
  check_that(description, rlang::is_string(description), "one string", "description", TRUE)
  check_tfruns(caller)
}

check_tfruns <- function(caller) {
  if (requireNamespace("tfruns", quietly = TRUE)) return(invisible())
  abort_as("unavailable", c(
    "{.fn {caller}} needs the tfruns package.",
    i = "Install it with {.code install.packages(\"tfruns\")}."
  ))
}
