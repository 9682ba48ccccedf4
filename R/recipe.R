# An initializer, regularizer, schedule or optimizer is plain data: a `kind` that the engine knows,
# and its `settings`. Numbers reach the engine as doubles unless they are marked with I().
new_recipe <- function(family, kind, ..., label = kind) {
  settings <- lapply(drop_null(list(...)), function(value) {
    if (inherits(value, "AsIs")) return(as.integer(value))
    if (is.integer(value)) storage.mode(value) <- "double"
    value
  })
  structure(
    list(kind = kind, settings = settings, label = paste(label, family)),
    class = c(paste0("tenterhook_", family), "tenterhook_recipe")
  )
}

as_setting_integer <- function(x) if (!is.null(x)) I(x)

#' @export
print.tenterhook_recipe <- function(x, ...) {
  print_summary(x$label, format_settings(c(list(learning_rate = x$learning_rate), x$settings)))
  invisible(x)
}
