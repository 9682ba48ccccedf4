#' Feed values to each step, or fetch some at the end
#'
#' `hook_feed()` replaces tensors in every step. `hook_final_ops()` computes tensors
#' once a run is over, from the final weights and the last batch; read them with
#' `hook$values()`, which is `NULL` until then.
#'
#' @param fn A function of no arguments that returns a list of R values, named by the
#'   tensors that they stand in for.
#' @param fetches A tensor, a name, or a nested list of those.
#' @returns A hook.
#' @family hooks
#' @examples
#' last <- hook_final_ops(c(step = "global_step", loss = "loss"))
#' model <- linear_regressor(column_numeric("wt"))
#' train(model, input_fn(mpg ~ wt, data = mtcars, num_epochs = 20), hooks = last)
#' last$values()
#'
#' graph <- new_graph()
#' doubled <- with_graph(graph, 2 * placeholder(name = "x"))
#' session <- monitored_session(graph, hooks = hook_feed(function() list(x = 21)))
#' session$run(doubled)
#' session$close()
#' @export
hook_feed <- function(fn) {
  check_function(fn, character())
  hook <- session_run_hook(before_run = function(context) session_run_args(.feed_dict = fn()))
  with_traits(hook, can_steer = FALSE, can_stop = FALSE)
}

#' @rdname hook_feed
#' @export
hook_final_ops <- function(fetches) {
  check_fetches(fetches)
  values <- NULL
  hook <- session_run_hook(
    begin = function() values <<- NULL,
    end = function(session) values <<- session$run(fetches)
  )
  hook$values <- function() values
  with_traits(hook, can_steer = FALSE, can_stop = FALSE)
}

#' A timer for hooks
#'
#' A timer fires the first time that it is asked, and then once `every_steps` steps or `every_secs`
#' seconds have passed since it was last updated. It never fires twice for one step. Its methods
#' are:
#'
#' * `$should_trigger_for_step(step)`: `TRUE` or `FALSE`.
#' * `$update_last_triggered_step(step)`: notes a firing, and returns the `elapsed_secs`
#'   and `elapsed_steps` since the one before, which are `NULL` the first time.
#' * `$last_triggered_step()` and `$reset()`.
#'
#' A hook that needs only one interval is cheaper with `every_n_steps` or `every_n_secs`
#' of [session_run_hook()], which keep the loop out of R.
#'
#' @param every_steps,every_secs Exactly one number.
#' @param clock A function of no arguments that gives the time in seconds, or `NULL` for
#'   the system's.
#' @returns A timer.
#' @examples
#' timer <- step_timer(every_steps = 3)
#' for (step in 1:7) {
#'   if (timer$should_trigger_for_step(step)) {
#'     timer$update_last_triggered_step(step)
#'     print(step)
#'   }
#' }
#' @export
step_timer <- function(every_steps = NULL, every_secs = NULL, clock = NULL) {
  check_interval(every_steps, every_secs, required = TRUE)
  check_function(clock, character(), allow_null = TRUE)
  clock <- clock %||% function() as.double(Sys.time())
  last <- NULL
  new_object(class = "tenterhook_timer", list(
    should_trigger_for_step = function(step) {
      check_count(step, min = 0)
      if (is.null(last) || step == last$step) return(is.null(last))
      if (is.null(every_secs)) return(step >= last$step + every_steps)
      clock() >= last$time + every_secs
    },
    update_last_triggered_step = function(step) {
      check_count(step, min = 0)
      before <- last
      last <<- list(step = step, time = clock())
      invisible(list(
        elapsed_secs = if (!is.null(before)) last$time - before$time,
        elapsed_steps = if (!is.null(before)) step - before$step
      ))
    },
    last_triggered_step = function() last$step,
    reset = function() last <<- NULL
  ))
}

#' @export
print.tenterhook_timer <- function(x, ...) {
  print_summary("step timer", c("last step" = format(x$last_triggered_step() %||% "none")))
  invisible(x)
}
