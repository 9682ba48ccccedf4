#' Functions of other packages
#'
#' tidyselect's [selection helpers][tidyselect::language] and tibble's
#' [glimpse()][tibble::glimpse], so that a script need not attach those packages.
#'
#' @name borrowed-functions
#' @importFrom tidyselect contains ends_with everything last_col matches num_range
#' @importFrom tidyselect one_of starts_with
#' @aliases contains ends_with everything last_col matches num_range one_of starts_with glimpse
#' @rawNamespace export(contains, ends_with, everything, last_col, matches, num_range)
#' @rawNamespace export(one_of, starts_with, glimpse)
#' @returns A helper gives the positions of columns. `glimpse()` prints its argument.
#' @examples
#' glimpse(iris)
#' input_fn(iris, c(starts_with("Sepal"), ends_with("Width")), last_col())
#' input_fn(iris, c(contains("Length"), matches("^P.*h$")), one_of("Species"))
#' input_fn(anscombe, num_range("x", 1:2), y1)
#' anscombe %>% input_fn(everything())
#' @keywords internal
NULL
