#' Read TensorBoard's event files
#'
#' `read_events()` reads the scalar summaries of every event file in a directory and below it.
#' Histograms, images and text are passed over. A file that is cut short, as one that is still being
#' written is, gives its whole records; a wrong checksum is an error.
#'
#' @param dir A string: the path of a directory.
#' @returns A tibble with a row for each scalar: `run`, the file's folder within
#'   `dir`, which is `"."` for `dir` itself; `step`; `wall_time`, a date-time; `tag`;
#'   and `value`.
#' @examples
#' read_events(system.file("extdata", "events", package = "tenterhook"))
#' @export
read_events <- function(dir) {
  dir <- as_directory(dir)
  files <- sort(list.files(dir, "tfevents", recursive = TRUE), method = "radix")
  events <- lapply(file.path(dir, files), function(path) .Call(cpp_read_events, path))
  tags <- lapply(events, `[[`, "tags")
  numbers <- do.call(rbind, c(list(matrix(0, 0, 3)), lapply(events, `[[`, "numbers")))
  tibble::tibble(
    run = rep(dirname(files), lengths(tags)),
    step = numbers[, 1],
    wall_time = .POSIXct(numbers[, 2], tz = ""),
    tag = as.character(unlist(tags)),
    value = numbers[, 3]
  )
}
