print_summary <- function(title, fields = character()) {
  lines <- paste0("  ", format(paste0(names(fields), ":")), " ", fields, recycle0 = TRUE)
  cat(paste0("<", title, ">"), if (length(fields) > 0) lines, sep = "\n")
}

# One line for each setting that is not NULL.
format_settings <- function(settings) {
  vapply(drop_null(settings), format_setting, character(1))
}

format_setting <- function(value) {
  if (is.function(value)) return("<function>")
  if (is_tensor(value)) return(.Call(cpp_tensor_info, value)$name)
  if (inherits(value, "tenterhook_recipe")) return(paste0("<", value$label, ">"))
  if (is.environment(value)) return("<object>")
  if (is.list(value)) return(toString(vapply(value, format_setting, character(1)), width = 70))
  toString(format(as.vector(value), trim = TRUE, justify = "none"), width = 70)
}

format_count <- function(x) {
  format(x, big.mark = ",", decimal.mark = ".", scientific = FALSE, trim = TRUE)
}

format_steps <- function(x) paste(format_count(x), if (x == 1) "step" else "steps")

format_shape <- function(shape) paste0("(", toString(format(shape, trim = TRUE)), ")")

drop_null <- function(x) x[!vapply(x, is.null, logical(1))]

# A small object that only carries settings.
new_settings <- function(.kind, ...) {
  structure(list(...), class = c(paste0("tenterhook_", .kind), "tenterhook_settings"))
}

#' @export
print.tenterhook_settings <- function(x, ...) {
  print_summary(sub("tenterhook_", "", class(x)[[1]]), format_settings(unclass(x)))
  invisible(x)
}

# RStudio's Environment pane shows what str() prints after the first line, so that line is only a
# title. Within a list, str() passes the indentation.
print_structure <- function(lines, ...) {
  indent <- list(...)[["indent.str"]] %||% " "
  cat(paste0(c(" ", rep(indent, length(lines) - 1)), lines), sep = "\n")
}

#' @rawNamespace S3method(utils::str, tenterhook_object, str_as_printed)
#' @rawNamespace S3method(utils::str, tenterhook_hook, str_as_printed)
#' @rawNamespace S3method(utils::str, tenterhook_feature_columns, str_as_printed)
#' @rawNamespace S3method(utils::str, tenterhook_recipe, str_as_printed)
str_as_printed <- function(object, ...) {
  # An object that was saved and restored may have lost its part in the engine.
  lines <- tryCatch(
    utils::capture.output(print(object)),
    tenterhook_error = function(error) paste0("<", class(object)[[1]], ">")
  )
  print_structure(lines, ...)
}
