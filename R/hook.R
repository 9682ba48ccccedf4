# A hook is plain data: a `kind` that the bridge knows, and its settings. The engine makes a fresh
# native hook from it for each run, so one object serves any number of runs.
new_hook <- function(.kind, ...) structure(list(kind = .kind, ...), class = "tenterhook_hook")

hook_label <- function(hook) {
  if (hook$kind == "session_run") "session_run_hook" else paste0("hook_", hook$kind)
}

as_hook_list <- function(hooks, arg = caller_arg(hooks)) {
  what <- if (is.list(hooks) && !is.object(hooks)) "a hook" else "a hook or a list of hooks"
  as_list_of(hooks, function(x, arg) check_inherits(x, "tenterhook_hook", what, arg = arg), arg)
}

hook_kinds <- function(hooks) vapply(hooks, function(hook) hook$kind, character(1))

# Whether a hook runs code of the user's that could log a scalar or stop the run.
can_steer <- function(hook) {
  hook$kind %in% c("session_run", "native") && !isTRUE(hook[["is_passive"]] %||% hook[["is_ours"]])
}

# Adds each default whose kind is not there already.
with_default_hooks <- function(hooks, defaults) {
  kinds <- hook_kinds(hooks)
  repeated <- intersect(kinds[duplicated(kinds)], c("history_saver", "progress_bar"))
  if (length(repeated) > 0) abort_argument("A run can have only one {.fn hook_{repeated[[1]]}}.")
  c(hooks, defaults[!hook_kinds(defaults) %in% kinds])
}

#' @export
print.tenterhook_hook <- function(x, ...) {
  print_summary(hook_label(x), format_settings(unclass(x)[-1]))
  invisible(x)
}
