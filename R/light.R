# Stand-ins for rlang's helpers. Loading rlang takes about as long as starting R, so training and
# prediction leave it alone unless they meet an error, a message or tidy evaluation.

`%||%` <- function(x, y) if (is.null(x)) y else x

names2 <- function(x) {
  names <- names(x) %||% character(length(x))
  replace(names, is.na(names), "")
}

is_named <- function(x) all(nzchar(names2(x)))

is_missing <- function(x) missing(x) || (is.symbol(x) && !nzchar(x))

is_call <- function(x, names) is.call(x) && is.symbol(x[[1]]) && as.character(x[[1]]) %in% names

is_two_sided <- function(x) is_call(x, "~") && length(x) == 3

is_bare_list <- function(x) typeof(x) == "list" && !is.object(x)

is_interactive <- function() {
  (interactive() || !is.null(getOption("rlang_interactive"))) && rlang::is_interactive()
}

clone_environment <- function(x) {
  list2env(as.list.environment(x, all.names = TRUE), parent = parent.env(x))
}

# Whether code may hold `!!`, `{{`, a quosure or an empty argument.
needs_tidy_eval <- function(code) any(c("!", "{", "~", ":=", "") %in% all.names(code))

# The code that the calling function was given for its argument `x`.
caller_arg <- function(x) {
  code <- eval(call("substitute", substitute(x)), parent.frame())
  if (is.symbol(code)) as.character(code) else rlang::as_label(code)
}
