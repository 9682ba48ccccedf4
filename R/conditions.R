# Signals an error of class `tenterhook_<kind>`. `message` is a cli template; values that it
# interpolates stay text. `can_recover` tells a monitored session that a retry would not help.
abort_as <- function(kind, message, ..., .envir = parent.frame()) {
  cli::cli_abort(
    message, ...,
    class = error_classes(kind), call = user_call(), can_recover = FALSE, .envir = .envir
  )
}

abort_argument <- function(message, .envir = parent.frame()) {
  abort_as("invalid_argument", message, .envir = .envir)
}

abort_data <- function(message, .envir = parent.frame()) {
  abort_as("bad_data", message, .envir = .envir)
}

error_classes <- function(kind) c(paste0("tenterhook_", kind), "tenterhook_error")

# The frame in which the user entered the package, found by following callers up from `frame`.
user_call <- function(frame = sys.parent()) {
  entry <- entry_frame(frame)
  if (entry > 0) sys.frame(entry)
}

# Returns the number of that frame, or 0.
entry_frame <- function(frame) {
  parents <- sys.parents()
  package <- environment(user_call)
  entry <- 0
  while (frame > 0) {
    home <- home_of(frame)
    if (identical(home, package)) {
      entry <- frame
    } else if (!identical(home, .BaseNamespaceEnv)) {
      break
    }
    # What the engine calls has no name, and no parent but the frame that entered the engine.
    is_callback <- parents[[frame]] == 0 && is.function(sys.call(frame)[[1]])
    frame <- if (is_callback) frame - 1 else if (parents[[frame]] < frame) parents[[frame]] else 0
  }
  entry
}

home_of <- function(frame) topenv(environment(sys.function(frame)) %||% globalenv())

# Unlike those of the errors and notes, `message` is plain text and not a template.
warn_user <- function(message, ...) rlang::warn(message, class = "tenterhook_warning", ...)

inform_user <- function(message, .envir = parent.frame()) {
  if (!is_quiet()) cli::cli_inform(message, .envir = .envir)
}

inform_once <- function(id, message, .envir = parent.frame()) {
  if (id %in% the$said_once || is_quiet()) return(invisible())
  the$said_once <- c(the$said_once, id)
  inform_user(message, .envir = .envir)
}

# Of the ranks of a job, only the chief speaks.
is_quiet <- function() isTRUE(getOption("tenterhook.quiet")) || isTRUE(the$job$rank > 0)

# Evaluates `code`. If its nodes `are_own`, no line of the user's is sought for them, which is slow.
with_own_nodes <- function(code, are_own = TRUE) {
  outer <- the$builds_own_nodes
  the$builds_own_nodes <- are_own
  on.exit(the$builds_own_nodes <- outer)
  code
}

# The engine calls the next four. Its text is never a template.

# Returns the user's call that is adding nodes to a graph, and its place if R has kept the source. A
# node remembers this text, because shapes that depend on the data are checked only when it runs.
describe_user_call <- function() {
  frame <- if (the$builds_own_nodes) 0 else entry_frame(sys.nframe() - 1)
  if (frame == 0) return("")
  call <- sys.call(frame)
  source <- attr(call, "srcref")
  generic <- sys.frame(frame)[[".Generic"]]
  if (is.character(generic)) call[[1]] <- as.symbol(generic)
  code <- deparse(call, 80L, backtick = TRUE, control = NULL, nlines = 2L)
  file <- attr(source, "srcfile")$filename
  paste0(
    "`", strtrim(code[[1]], 120), if (length(code) > 1 || nchar(code[[1]]) > 120) "...", "`",
    if (is_string(file)) paste0(" at ", basename(file), ":", source[[1]])
  )
}

abort_from_engine <- function(kind, message) {
  # The engine has no frame, so the search starts from the last one that is the package's.
  is_ours <- function(frame) identical(home_of(frame), environment(user_call))
  call <- user_call(max(0, Find(is_ours, seq_len(sys.nframe() - 1), right = TRUE)))
  rlang::abort(
    engine_bullets(message), class = error_classes(kind), call = call, can_recover = FALSE
  )
}

warn_from_engine <- function(message) warn_user(engine_bullets(message))

inform_from_engine <- function(message) {
  if (!is_quiet()) message(message, domain = NA)
}

engine_bullets <- function(message) {
  lines <- strsplit(message, "\n", fixed = TRUE)[[1]]
  stats::setNames(lines, c("", rep("i", length(lines) - 1)))
}
