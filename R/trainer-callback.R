#' Write a callback for a trainer
#'
#' A callback is a set of functions that a [trainer()] calls as it runs, for example after each
#' epoch. Each event reaches the callbacks in their order, and the events come in the order of these
#' arguments. The loop enters R only for those that you give.
#'
#' A run that is stopped within an epoch has no `after_epoch` for it. A run that resumes within
#' one has no second `before_epoch`.
#'
#' @param setup_graph A function of `trainer`, or `NULL`. It may add to the graph; afterwards
#'   the graph is final.
#' @param before_train,before_epoch,trigger_step,after_epoch,after_train Functions of
#'   `trainer`, or `NULL`. `trigger_step` follows each step, once every `after_run` is over.
#' @param before_run,after_run,get_state,set_state Functions as in [session_run_hook()], or
#'   `NULL`.
#' @returns A callback, for [train_config()] or [register_callback()].
#' @inherit trainer examples
#' @export
callback <- function(setup_graph = NULL, before_train = NULL, before_epoch = NULL,
                     before_run = NULL, after_run = NULL, trigger_step = NULL, after_epoch = NULL,
                     after_train = NULL, get_state = NULL, set_state = NULL) {
  events <- mget(unname(trainer_events))
  for (name in names(events)) {
    check_function(events[[name]], "trainer", allow_null = TRUE, arg = name)
  }
  hook <- session_run_hook(
    before_run = before_run, after_run = after_run, get_state = get_state, set_state = set_state
  )
  structure(list(events = drop_null(events), hook = hook), class = "tenterhook_callback")
}

# The events that are given the trainer, named by the hook's events that they are.
trainer_events <- c(
  begin = "setup_graph", after_create_session = "before_train", before_epoch = "before_epoch",
  after_step = "trigger_step", after_epoch = "after_epoch", end = "after_train"
)

check_callback <- function(x, arg) {
  classes <- c("tenterhook_callback", "tenterhook_hook")
  check_inherits(x, classes, "a `callback()` or a hook", arg = arg)
}

as_trainer_hook <- function(callback, trainer) {
  if (inherits(callback, "tenterhook_hook")) return(callback)
  hook <- callback$hook
  events <- names(trainer_events)[match(names(callback$events), trainer_events)]
  hook[events] <- lapply(callback$events, function(event) function(...) event(trainer))
  hook$event_names <- as.list(trainer_events)
  hook
}

#' @export
print.tenterhook_callback <- function(x, ...) {
  given <- c(names(x$events), names(drop_null(x$hook[c("before_run", "after_run")])))
  events <- intersect(names(formals(callback)), given)
  print_summary("callback", c(events = if (length(events) > 0) toString(events) else "none"))
  invisible(x)
}
