#' Write a TFRecord file
#'
#' Writes each row as a `tf.train.Example`, which [tfrecord_dataset()] and TensorFlow read. The
#' file appears only once it is complete.
#'
#' | Column | Feature |
#' |---|---|
#' | Doubles, durations | `float_list`, whose float32 keeps about seven digits |
#' | Integers, `integer64`, logicals | `int64_list` |
#' | Dates, times | `int64_list` of days or whole seconds since 1970 |
#' | Strings, factors | `bytes_list` of UTF-8 |
#'
#' A row of a matrix, an array or a list is one feature with several values. A row that is all
#' missing leaves its feature out of the record.
#'
#' @param data A data frame, a named list of columns, or a dataset such as [csv_dataset()] makes,
#'   which is converted a piece at a time.
#' @param path A string. If it ends in `.gz`, the file is compressed by gzip.
#' @returns `path`, invisibly.
#' @examples
#' path <- tempfile(fileext = ".tfrecord")
#' write_tfrecord(iris, path)
#' head(tfrecord_dataset(path), 3)
#' @export
write_tfrecord <- function(data, path) {
  check_given(data)
  file <- as_path(path)
  data <- from_arrow(data, "data")
  if (!is_dataset(data)) {
    check_named_list(data)
    if (length(data) == 0) abort_argument("{.arg data} has no columns.")
  }
  cursor <- if (is_dataset(data)) {
    data$.open(names(data$.sample$data), reading_size, seq_along(data$.paths))
  } else {
    table_cursor(as.list(data))
  }
  on.exit(cursor$close())
  places <- data
  if (!is_dataset(data)) {
    places <- list(.name_place = function(file, line) sprintf("row %d", line))
  }
  rounded <- character()
  .Call(cpp_write_examples, file, endsWith(file, ".gz"), function() {
    chunk <- cursor$read()
    if (is.null(chunk)) return(NULL)
    features <- with_rows_of(places, chunk, Map(feature_to_write, chunk$data, names(chunk$data)))
    rounded <<- union(rounded, names(features)[vapply(features, `[[`, NA, "is_rounded")])
    list(features = features, rows = chunk$rows)
  })
  if (length(rounded) > 0) {
    warn_user(c(
      cli::format_inline("Values of {.var {rounded}} were rounded."),
      i = "A record holds a time in whole seconds, and a double as a float32. Write large whole
           numbers as integers, `integer64` or strings."
    ), use_cli_format = TRUE)
  }
  invisible(path)
}

table_cursor <- function(columns) {
  rows <- common_rows(columns)
  whole <- list(data = columns, files = rep.int(1L, rows), lines = seq_len(rows))
  row_bytes <- 8 * max(1, sum(lengths(columns))) / max(1, rows)
  step <- min(reading_size$rows, ceiling(reading_size$bytes / row_bytes))
  taken <- 0
  read <- function() {
    if (taken == rows) return(NULL)
    first <- taken + 1
    taken <<- min(rows, taken + step)
    chunk_rows(whole, first:taken)
  }
  list(read = read, close = function() NULL)
}

# A column's `values`, row after row, with their `kind` and their `counts`, which are NA for a row
# that is left out.
feature_to_write <- function(x, name) {
  if (is.data.frame(x)) x <- frame_as_matrix(x, name)
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (is.list(x)) {
    counts <- lengths(x, use.names = FALSE)
    values <- join_cells(x, name)
  } else {
    counts <- rep.int(prod(dim(x)[-1]), NROW(x))
    values <- if (length(dim(x)) > 1) x[as.vector(aperm(array(seq_along(x), dim(x))))] else x
  }
  rows <- rep.int(seq_along(counts), counts)
  is_missing <- is.na(values)
  is_left_out <- counts == 0 | tabulate(rows[is_missing], length(counts)) == counts
  kind <- record_kind(values, name)
  if (kind != "float") {
    row <- rows[is_missing & !is_left_out[rows]][1]
    if (!is.na(row)) {
      abort_data("Column {.var {name}} has only some of its values in {name_row(row)}, and a record
                  can't mark the others as missing.")
    }
  }
  is_kept <- !is_left_out[rows]
  c(
    list(name = name, kind = kind, counts = replace(counts, is_left_out, NA)),
    record_values(values[is_kept], kind, name, rows[is_kept])
  )
}

# as.matrix() would turn integer64 into text, or into the doubles that have the same bits.
frame_as_matrix <- function(x, name) {
  is_wide <- vapply(x, inherits, NA, "integer64")
  if (!any(is_wide)) return(as.matrix(x))
  check_class_is_loaded(x[[which(is_wide)[[1]]]], name)
  if (!all(vapply(x, function(part) is.numeric(part) && is.null(dim(part)), NA))) {
    abort_data("Column {.var {name}} mixes integer64 with values that are not single numbers.")
  }
  `dim<-`(bind_rows(as.list(x), name), dim(x))
}

record_kind <- function(values, name) {
  if (is.factor(values) || is.character(values)) return("bytes")
  if (inherits(values, "integer64")) {
    check_class_is_loaded(values, name)
    return("integer64")
  }
  if (is.integer(values) || is.logical(values) || inherits(values, c("Date", "POSIXct"))) {
    return("int64")
  }
  if (is.double(values)) return("float")
  abort_data("Column {.var {name}} holds {describe_contents(values)}, which a record can't.")
}

record_values <- function(values, kind, name, rows) {
  if (kind == "bytes") return(list(values = as_utf8(as.character(values)), is_rounded = FALSE))
  if (kind == "integer64") return(list(values = unclass(values), is_rounded = FALSE))
  values <- as.double(values)
  is_float <- kind == "float"
  largest <- if (is_float) 3.4028235e38 else 2^63
  is_too_large <- !is.na(values) & abs(values) >= largest & !(is_float & is.infinite(values))
  if (any(is_too_large)) {
    abort_data("Column {.var {name}} has a value in {name_row(rows[is_too_large][[1]])} that is too
                large for {if (is_float) 'a float32' else 'an int64'}.")
  }
  if (!is_float) return(list(values = floor(values), is_rounded = any(values != floor(values))))
  # Fractions are measurements, but a large whole number is likely to be an id.
  are_whole <- all(values == trunc(values), na.rm = TRUE)
  large <- if (are_whole) values[which(abs(values) > 2^24)] else numeric()
  stored <- readBin(writeBin(large, raw(), size = 4), "double", length(large), size = 4)
  list(values = values, is_rounded = any(stored != large))
}
