# The objects that R hooks are given. All lead through one link to the run in progress.
new_run_objects <- function(graph, mode) {
  link <- .Call(cpp_link_new)
  session <- session_object(link, graph)
  request_stop <- function(reason = "requested by a hook") {
    check_string(reason)
    invisible(.Call(cpp_run_request_stop, link, reason))
  }
  stop_requested <- function() .Call(cpp_run_stop_requested, link)
  log_scalar <- function(name, value) {
    value <- as_scalar(name, value)
    invisible(.Call(cpp_run_log_scalar, link, name, value))
  }
  while_running <- function(read) function() if (.Call(cpp_session_is_open, link)) read()
  context <- new_object(
    list(session = session, request_stop = request_stop, log_scalar = log_scalar, mode = mode),
    "tenterhook_context",
    why_absent = c(
      "This session is closed.", i = "A hook's session and context last only as long as their run."
    ),
    active = lapply(FUN = while_running, list(
      stop_requested = stop_requested,
      global_step = function() .Call(cpp_run_global_step, link),
      epoch = function() .Call(cpp_run_epoch, link),
      original_args = function() do.call(session_run_args, .Call(cpp_run_step_fetches, link))
    ))
  )
  coord <- new_object(
    list(request_stop = request_stop, should_stop = stop_requested), "tenterhook_coordinator"
  )
  list(link = link, session = session, context = context, coord = coord)
}

# The engine calls this for a callback that has run many times. R's own just-in-time compiler passes
# over a small closure that was made inside a function.
compiled_callback <- function(callback) {
  # A compiled copy would lose the marks of debug() and trace().
  is_plain <- typeof(callback) == "closure" && !isS4(callback) && !isdebugged(callback)
  if (!is_plain || compiler::enableJIT(-1) == 0) return(callback)
  tryCatch(compiler::cmpfun(callback), error = function(error) callback)
}

# The engine calls this with the timings of a traced step.
as_trace_frame <- function(columns) list2DF(columns)

#' @export
print.tenterhook_context <- function(x, ...) {
  print_summary("run context", c(mode = x$mode, members = toString(ls(x))))
  invisible(x)
}

#' @export
print.tenterhook_coordinator <- function(x, ...) {
  print_summary("coordinator", c(members = toString(ls(x))))
  invisible(x)
}
