#' Stream data frames from an R function
#'
#' `generator_dataset()` makes a dataset of whatever your code can read or compute. Like a
#' [csv_dataset()], the result goes wherever a data frame does.
#'
#' `open()` is called once now, to see the columns, and then for each pass over the data. The data
#' frames may have any numbers of rows, and must hold the same kinds of values as the first. A model
#' that takes a factor's codes knows only the levels of the first 1,000 rows.
#'
#' An unfinished run resumes by passing over the rows that it has had, so it is exact only if each
#' pass gives the same rows. A generator may be endless, but then nothing can make a first pass
#' over it: give the model its vocabularies and classes, and limit [train()] by `steps`.
#'
#' @param open A function of no arguments that starts a pass. It returns a function of no arguments,
#'   which gives the next data frame or named list of columns, or `NULL` at the end.
#' @returns A dataset. See [head.tenterhook_dataset()] to look at it.
#' @family datasets
#' @examples
#' noisy_lines <- generator_dataset(function() {
#'   left <- 20
#'   function() {
#'     if (left == 0) return(NULL)
#'     left <<- left - 1
#'     x <- runif(500)
#'     data.frame(x = x, y = 3 * x + rnorm(500, sd = 0.1))
#'   }
#' })
#' train(linear_regressor(column_numeric("x")), input_fn(y ~ x, data = noisy_lines))
#' @export
generator_dataset <- function(open) {
  check_function(open, character())
  start <- function(rows, columns) {
    next_frame <- with_current_graph(NULL, open())
    if (!is.function(next_frame)) {
      abort_argument("{.arg open} must return a function, not {describe(next_frame)}.")
    }
    check_function(next_frame, character(), arg = "open()")
    list(read = function() with_current_graph(NULL, next_frame()), close = function() NULL)
  }
  new_frame_dataset("generator", character(), start)
}

# `start(rows, columns)` gives a cursor whose `read()` returns a table, ideally of that many rows,
# or NULL. The table needs only those `columns`, or all if they are NULL. A source that `is_finite`
# is read on until each column has shown what it holds. The `identity` changes with the data.
new_frame_dataset <- function(noun, details, start, is_finite = FALSE, identity = details) {
  name_place <- function(file, line) paste("row", format_count(line), "of the", noun)
  cursor <- frame_cursor(start(sample_size$rows, NULL), noun, NULL, sample_size)
  on.exit(cursor$close())
  sample <- cursor$read() %||% cursor$no_rows() %||% abort_data("The {noun} gave no data frame.")
  sample <- chunk_rows(sample, seq_len(min(sample$rows, sample_size$rows)))
  if (is_finite) sample <- with_later_types(sample, cursor, noun)
  open <- function(columns, size, files) {
    frame_cursor(start(size$rows, columns), noun, sample$data[columns], size)
  }
  new_dataset(paste(noun, "dataset"), details, open, sample, name_place, function() identity)
}

# Gives each blank column of the `sample` the type of its first value in the rest of the `cursor`.
with_later_types <- function(sample, cursor, noun) {
  like <- sample$data
  while (any(is_blank <- vapply(like, is_blank_column, NA)) && !is.null(later <- cursor$read())) {
    like[is_blank] <- later$data[is_blank]
  }
  conform_chunk(sample, like, noun)
}

# Joins small tables into chunks, with the columns of `like` or, if that is NULL, of the first.
frame_cursor <- function(frames, noun, like, size) {
  rows_read <- 0
  has_ended <- FALSE
  last <- NULL
  most_empty <- 10000
  read_frame <- function() {
    for (attempt in seq_len(most_empty)) {
      frame <- if (!has_ended) frames$read()
      has_ended <<- is.null(frame)
      if (has_ended) return(NULL)
      last <<- frame_chunk(frame, noun, names(like %||% last$data), rows_read)
      rows_read <<- rows_read + last$rows
      if (last$rows > 0) return(last)
    }
    abort_data(c(
      "The {noun} gave {format_count(most_empty)} data frames in a row that had no rows.",
      i = "It must return `NULL` at the end."
    ))
  }
  read <- function() {
    chunks <- list()
    first <- rows_read
    bytes <- 0
    while (rows_read - first < size$rows && bytes < size$bytes) {
      chunk <- read_frame()
      if (is.null(chunk)) break
      chunks[[length(chunks) + 1]] <- chunk
      bytes <- bytes + 8 * sum(lengths(chunk$data))
    }
    if (length(chunks) == 0) return(NULL)
    bind_chunks(lapply(chunks, conform_chunk, like %||% first_non_missing_columns(chunks), noun))
  }
  list(read = read, close = frames$close, no_rows = function() last)
}

frame_chunk <- function(frame, noun, columns, rows_before) {
  if (!is.list(frame) || length(frame) == 0 || !is_named2(frame)) {
    abort_data("The {noun} must give a data frame or `NULL`, not {describe(frame)}.")
  }
  absent <- setdiff(columns, names(frame))
  if (length(absent) > 0) {
    where <- paste("From row", format_count(rows_before + 1), "the", noun, "has")
    abort_no_column(absent, names(frame), where)
  }
  data <- select_columns(columns %||% names(frame), as.list(frame), "data")
  rows <- common_rows(data)
  list(data = data, rows = rows, files = rep.int(1L, rows), lines = rows_before + seq_len(rows))
}

# R gives a column of nothing but `NA` the type logical, whatever it stands for.
is_blank_column <- function(x) is.logical(x) && is.null(dim(x)) && all(is.na(x))

# Returns the first piece of each column that is not blank.
first_non_missing_columns <- function(chunks) {
  Reduce(init = chunks[[1]]$data, x = chunks[-1], function(data, chunk) {
    is_blank <- vapply(data, is_blank_column, NA)
    replace(data, is_blank, chunk$data[is_blank])
  })
}

conform_chunk <- function(chunk, like, noun) {
  chunk$data <- Map(function(x, model, name) {
    # A byte can't be missing.
    if (is_blank_column(x) && !is.raw(model)) return(rows_of(model, rep(NA_integer_, length(x))))
    if (kind_of_column(x) != kind_of_column(model)) {
      abort_data("Column {.var {name}} holds {kind_of_column(x)} from row
                  {format_count(chunk$lines[[1]])} of the {noun}, but {kind_of_column(model)} at
                  its start.")
    }
    if (is.factor(model)) as_labels(x) else if (is.factor(x)) as.character(x) else x
  }, chunk$data, like, names(like))
  chunk
}

kind_of_column <- function(x) {
  if (is_list_column(x)) return("lists")
  if (inherits(x, "difftime")) return("durations")
  if (!is.null(time_unit_of(x))) return(paste(time_unit_of(x), "values"))
  kind <- if (holds_labels(x)) "labels" else if (is.raw(x)) "raw bytes" else "numbers"
  if (length(dim(x)) < 2) kind else paste(kind, "of shape", format_shape(dim(x)[-1]))
}
