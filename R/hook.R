# A hook is plain data: a `kind` that the bridge knows, its settings, and its traits. The engine
# makes a fresh native hook from it for each run, so one object serves any number of runs.
#
# * `is_chief_only`: of the ranks of a job, only the chief runs it.
# * `is_single`: a run can have only one of its kind.
# * `is_ours`: the user did not give it, so errors don't count it.
# * `can_stop`: it can end a run, even one in which the global step stands still.
# * `can_steer`: it runs code of the user's, which could log any scalar.
# * `gives`: the names of the metrics that it reports.
# * `folder`: where in the model's directory it writes, unless it has a `directory`. Without
#   `needs_folder`, it runs even if there is none.
# * The others each say what the run must make ready for it.
new_hook <- function(.kind, ..., is_chief_only = FALSE, is_single = FALSE, is_ours = FALSE,
                     can_stop = can_steer, can_steer = FALSE, gives = NULL, folder = NULL,
                     needs_folder = TRUE, writes_events = FALSE, saves_checkpoints = FALSE,
                     records_history = FALSE, draws_progress = FALSE) {
  traits <- as.list(environment())
  structure(list(kind = .kind, ..., traits = traits), class = "tenterhook_hook")
}

traits_of <- function(hook) hook[["traits"]] %||% traits_v1(hook)

have_trait <- function(hooks, name) vapply(hooks, function(hook) traits_of(hook)[[name]], NA)

with_traits <- function(hook, ...) {
  hook$traits <- replace(traits_of(hook), ...names(), list(...))
  hook
}

hook_label <- function(hook) {
  if (hook$kind == "session_run") "session_run_hook" else paste0("hook_", hook$kind)
}

as_hook_list <- function(hooks, arg = caller_arg(hooks)) {
  what <- if (is.list(hooks) && !is.object(hooks)) "a hook" else "a hook or a list of hooks"
  as_list_of(hooks, function(x, arg) check_inherits(x, "tenterhook_hook", what, arg = arg), arg)
}

hook_kinds <- function(hooks) vapply(hooks, function(hook) hook$kind, character(1))

# Adds each default whose kind is not there already.
with_default_hooks <- function(hooks, defaults) {
  kinds <- hook_kinds(hooks)
  repeated <- kinds[duplicated(kinds) & have_trait(hooks, "is_single")]
  if (length(repeated) > 0) abort_argument("A run can have only one {.fn hook_{repeated[[1]]}}.")
  c(hooks, defaults[!hook_kinds(defaults) %in% kinds])
}

#' @export
print.tenterhook_hook <- function(x, ...) {
  print_summary(hook_label(x), format_settings(unclass(x)[!names(x) %in% c("kind", "traits")]))
  invisible(x)
}
