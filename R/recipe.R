# An initializer, regularizer, schedule or optimizer is plain data: a `kind` that the engine knows,
# and its `settings`. Numbers reach the engine as doubles unless they are marked with I().
new_recipe <- function(family, kind, ..., label = kind) {
  # An eager step makes one for its loss each time, so this avoids the slower base functions.
  settings <- list(...)
  for (i in rev(seq_along(settings))) {
    value <- settings[[i]]
    if (is.integer(value)) storage.mode(value) <- "double"
    settings[[i]] <- if (inherits(value, "AsIs")) as.integer(value) else value
  }
  recipe <- list(kind = kind, settings = settings, label = paste(label, family))
  `class<-`(recipe, c(paste0("tenterhook_", family), "tenterhook_recipe"))
}

as_setting_integer <- function(x) if (!is.null(x)) I(x)

#' @export
print.tenterhook_recipe <- function(x, ...) {
  print_summary(x$label, format_settings(c(list(learning_rate = x$learning_rate), x$settings)))
  invisible(x)
}
