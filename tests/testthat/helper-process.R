# Calls `fn` in a new R process that has the package attached.
in_new_process <- function(fn, args = list(), env = character(), start = callr::r, ...) {
  testthat::skip_if_not_installed("callr")
  environment(fn) <- globalenv()
  attach_and_call <- function(fn, args) {
    library(tenterhook)
    do.call(fn, args)
  }
  start(attach_and_call, list(fn, args), env = c(callr::rcmd_safe_env(), env), ...)
}
