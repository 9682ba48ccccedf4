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

# A shell's background job inherits an ignored SIGINT, and newer versions of R leave it so.
skip_without_interrupts <- function() {
  testthat::skip_on_os("windows")
  testthat::skip_if_not_installed("callr")
  is_deaf <- callr::r(function() {
    tryCatch(interrupt = function(condition) FALSE, {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      Sys.sleep(0.1)
      TRUE
    })
  })
  testthat::skip_if(is_deaf, "R was started with interrupts ignored")
}
