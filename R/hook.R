# A hook is plain data: a `kind` that the bridge knows, and its settings. The engine makes a fresh
# native hook from it for each run, so one object serves any number of runs.
new_hook <- function(.kind, ...) structure(list(kind = .kind, ...), class = "tenterhook_hook")

hook_label <- function(hook) {
  if (hook$kind == "session_run") "session_run_hook" else paste0("hook_", hook$kind)
}

as_hook_list <- function(hooks, arg = rlang::caller_arg(hooks)) {
  if (is.null(hooks)) return(list())
  if (!is.list(hooks) || is.object(hooks)) {
    check_inherits(hooks, "tenterhook_hook", "a hook or a list of hooks", arg = arg)
    return(list(hooks))
  }
  for (i in seq_along(hooks)) {
    check_inherits(
      hooks[[i]], "tenterhook_hook", "a hook", allow_null = TRUE, arg = paste0(arg, "[[", i, "]]")
    )
  }
  drop_null(hooks)
}

hook_kinds <- function(hooks) vapply(hooks, function(hook) hook$kind, character(1))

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
