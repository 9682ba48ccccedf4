# A dataset is a table that is read a piece at a time. Each piece is a chunk: a list of `data`
# (named columns), its number of `rows`, and for each row the `files` position and the `lines`
# number that say where it is from.

# `open(columns, size, files)` gives a cursor: `read()` returns the next chunk or NULL, and
# `close()` may be called at any time. `size` has the `rows` and `bytes` that a chunk should have,
# and `files` the positions to read, for a dataset that has `paths`. `name_place(file, line)` is for
# messages, and `identify()` gives a value that changes with the data, as far as it cheaply can.
new_dataset <- function(title, details, open, sample, name_place, identify, paths = character()) {
  new_object(class = "tenterhook_dataset", list(
    .title = title, .details = details, .open = open, .sample = sample, .name_place = name_place,
    .identify = identify, .paths = paths
  ))
}

is_dataset <- function(x) inherits(x, "tenterhook_dataset")

# The first rows say what each column holds.
sample_size <- list(rows = 1000, bytes = 4e6)

reading_size <- list(rows = 10000, bytes = 32e6)

# Calls `visit(chunk)` for each chunk, until it returns FALSE.
each_chunk <- function(dataset, columns, visit, size = reading_size) {
  cursor <- dataset$.open(columns, size, seq_along(dataset$.paths))
  on.exit(cursor$close())
  while (!is.null(chunk <- cursor$read())) {
    if (isFALSE(with_rows_of(dataset, chunk, visit(chunk)))) break
  }
}

# While `code` runs, messages name a row by where the chunk has it from.
with_rows_of <- function(dataset, chunk, code) {
  outer <- the$name_row
  on.exit(the$name_row <- outer)
  the$name_row <- function(row) dataset$.name_place(chunk$files[[row]], chunk$lines[[row]])
  code
}

name_row <- function(row) {
  if (is.null(the$name_row)) paste("row", format(row, scientific = FALSE)) else the$name_row(row)
}

chunk_rows <- function(chunk, rows) {
  list(
    data = lapply(chunk$data, rows_of, rows), rows = length(rows), files = chunk$files[rows],
    lines = chunk$lines[rows]
  )
}

bind_chunks <- function(chunks) {
  if (length(chunks) == 1) return(chunks[[1]])
  gather <- function(name) unlist(lapply(chunks, `[[`, name))
  names <- names(chunks[[1]]$data)
  data <- lapply(names, function(name) bind_rows(lapply(chunks, function(x) x$data[[name]]), name))
  list(
    data = stats::setNames(data, names), rows = sum(gather("rows")), files = gather("files"),
    lines = gather("lines")
  )
}

bind_rows <- function(parts, name) {
  first <- parts[[1]]
  if (is.data.frame(first) || is.matrix(first)) return(do.call(rbind, unname(parts)))
  if (length(dim(first)) > 2) {
    flat <- do.call(rbind, lapply(parts, function(x) `dim<-`(x, c(nrow(x), prod(dim(x)[-1])))))
    return(`dim<-`(flat, c(nrow(flat), dim(first)[-1])))
  }
  # A database gives small integers one class and large ones another.
  is_wide <- vapply(parts, inherits, NA, "integer64")
  if (any(is_wide)) parts <- in_exact_type(parts, is_wide, name)
  do.call(c, unname(parts))
}

# Returns the parts of a column, of which some are integer64, in one type that holds all of them.
in_exact_type <- function(parts, is_wide, name) {
  others <- unlist(parts[!is_wide])
  is_long <- vapply(parts[is_wide], function(x) any(abs(x) >= 2^53, na.rm = TRUE), NA)
  if (is.double(others) && !any(is_long)) return(lapply(parts, as.double))
  if (!is.null(others) && any(others != trunc(others) | abs(others) >= 2^63, na.rm = TRUE)) {
    abort_data("Column {.var {name}} has integers that a double would round, and numbers that an
                integer64 can't hold.")
  }
  lapply(parts, bit64::as.integer64)
}

#' Look at a dataset
#'
#' `head()` reads the first rows of a dataset, and `as.data.frame()` reads all of it into memory.
#'
#' @param x A dataset, such as [csv_dataset()] makes.
#' @param n A whole number of rows.
#' @param row.names,optional Must be left as they are.
#' @param ... Not used.
#' @returns A data frame.
#' @examples
#' path <- tempfile(fileext = ".csv")
#' write.csv(iris, path, row.names = FALSE)
#' head(csv_dataset(path), 3)
#' dim(as.data.frame(csv_dataset(path)))
#' @importFrom utils head
#' @export
head.tenterhook_dataset <- function(x, n = 6, ...) {
  check_dots_unused(...)
  check_count(n, min = 0)
  read_rows(x, n)
}

#' @rdname head.tenterhook_dataset
#' @export
as.data.frame.tenterhook_dataset <- function(x, row.names = NULL, # nolint: object_name_linter.
                                             optional = FALSE, ...) {
  check_dots_unused(...)
  check_that(row.names, is.null(row.names), "`NULL`", "row.names")
  check_that(optional, isFALSE(optional), "`FALSE`", "optional")
  read_rows(x, Inf)
}

read_rows <- function(dataset, most) {
  chunks <- list()
  rows <- 0
  size <- replace(reading_size, "rows", max(1, min(most, reading_size$rows)))
  each_chunk(dataset, names(dataset$.sample$data), size = size, function(chunk) {
    chunks[[length(chunks) + 1]] <<- chunk
    rows <<- rows + chunk$rows
    rows < most
  })
  whole <- if (rows == 0) chunk_rows(dataset$.sample, integer()) else bind_chunks(chunks)
  if (rows > most) whole <- chunk_rows(whole, seq_len(most))
  data <- lapply(whole$data, without_codes)
  structure(data, row.names = .set_row_names(as.integer(whole$rows)), class = "data.frame")
}

#' @export
print.tenterhook_dataset <- function(x, ...) {
  most <- 20
  data <- x$.sample$data
  shown <- vapply(utils::head(data, most), describe_column, "")
  print_summary(x$.title, c(x$.details, columns = format_count(length(data))))
  cat(paste0("    ", format(names(shown)), " ", shown, "\n", recycle0 = TRUE), sep = "")
  if (length(data) > most) cat("    and", format_count(length(data) - most), "more\n")
  invisible(x)
}

describe_column <- function(x) {
  if (is_list_column(x)) return("<list>")
  type <- if (is.array(x)) class(c(x))[[1]] else class(without_codes(x))[[1]]
  paste0("<", type, if (is.array(x)) paste0("[", toString(dim(x)[-1]), "]"), ">")
}
