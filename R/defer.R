# Clean-up that waits for a function's frame to exit, or for a lifetime to end.

# Stands in for a frame where the clean-up must outlast the call.
new_lifetime <- function() structure(new.env(parent = emptyenv()), class = "tenterhook_lifetime")

defer_call <- function(call, frame) {
  if (inherits(frame, "tenterhook_lifetime")) {
    frame$calls <- c(frame$calls, list(call))
  } else {
    do.call(on.exit, list(call, add = TRUE), envir = frame)
  }
}

# Through on.exit(), so that one call's failure does not skip the others.
end_lifetime <- function(lifetime) {
  calls <- lifetime$calls
  lifetime$calls <- NULL
  for (call in calls) defer_call(call, environment())
}
