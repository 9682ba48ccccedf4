# `tf$summary` and `tf$logging`.

tf_summary_members <- function() {
  list(
    FileWriter = tf_file_writer,
    histogram = function(name, values, collections = NULL, family = NULL) {
      tf_summary(summary_histogram, name, tf_operand(values), collections, family)
    },
    image = function(name, tensor, max_outputs = 3, collections = NULL, family = NULL) {
      tf_summary(summary_image, name, tf_operand(tensor), collections, family, max_outputs)
    },
    merge = tf_merge_summaries,
    merge_all = function(key = "summaries", scope = NULL, name = NULL) {
      summaries <- tf_get_collection(key, scope)
      if (length(summaries) > 0) tf_merge_summaries(summaries, name = name)
    },
    scalar = function(name, tensor, collections = NULL, family = NULL) {
      check_given(tensor)
      tensor <- as_running_value(tensor)
      tf_summary(summary_scalar, name, tf_operand(tensor), collections, family)
    },
    text = function(name, tensor, collections = NULL) {
      tf_summary(summary_text, name, from_nested_lists(tensor), collections, NULL)
    }
  )
}

tf_summary <- function(summarise, name, x, collections, family, ...) {
  check_string(name)
  check_string(family, allow_null = TRUE)
  check_unavailable(collections, "choice of a summary's collections")
  # TensorFlow puts the family into the tag twice: as a prefix, and as the scope of the name.
  summarise(paste(c(family, family, name), collapse = "/"), x, ...)
}

tf_merge_summaries <- function(inputs, collections = NULL, name = NULL) {
  check_given(inputs)
  merged <- named(build_op("MergeSummary", as_tensor_list(inputs)), name)
  add_to_collections(collections, merged)
}

tf_file_writer <- function(logdir, graph = NULL, max_queue = 10, flush_secs = 120) {
  note_no_effect(graph)
  note_no_effect(max_queue, 10)
  note_no_effect(flush_secs, 120)
  summary_writer(logdir)
}

log_levels <- c(DEBUG = 10L, INFO = 20L, WARN = 30L, ERROR = 40L, FATAL = 50L)

tf_logging_members <- function() {
  at_level <- function(level) {
    force(level)
    function(msg, ...) tf_log(log_levels[[level]], msg, ...)
  }
  loggers <- c(
    debug = "DEBUG", error = "ERROR", fatal = "FATAL", info = "INFO", warn = "WARN",
    warning = "WARN"
  )
  c(
    as.list(log_levels), lapply(loggers, at_level),
    get_verbosity = tf_get_verbosity, log = tf_log, set_verbosity = tf_set_verbosity
  )
}

tf_get_verbosity <- function() {
  max(the$verbosity %||% log_levels[["INFO"]], if (is_quiet()) log_levels[["WARN"]])
}

# The package's own messages, and those of its hooks, are at the level INFO.
tf_set_verbosity <- function(v) {
  the$verbosity <- as_log_level(v)
  options(tenterhook.quiet = the$verbosity > log_levels[["INFO"]])
  invisible()
}

as_log_level <- function(x, arg = caller_arg(x)) {
  check_given(x, arg)
  if (is.character(x)) {
    check_choice(x, names(log_levels), arg)
    return(log_levels[[x]])
  }
  check_size(x, min = 0, arg = arg)
  as.integer(x)
}

tf_log <- function(level, msg, ...) {
  level <- as_log_level(level)
  check_that(msg, is.atomic(msg) || is_tensor(msg), "text", "msg")
  values <- list(...)
  text <- paste(as.character(msg), collapse = " ")
  if (length(values) > 0) {
    refuse <- function(condition) {
      abort_as("invalid_argument", "{.arg msg} can't format these values.", parent = condition)
    }
    text <- tryCatch(do.call(sprintf, c(text, values)), error = refuse, warning = refuse)
  }
  if (level >= tf_get_verbosity()) message(paste(text, collapse = "\n"), domain = NA)
  invisible()
}
