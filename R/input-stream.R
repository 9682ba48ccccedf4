# An input from a dataset is the ordinary input of its first rows, which the model is built on, and
# a `stream`: the `dataset`, the `chunk` that the input now holds, and the `shuffle_buffer`. It may
# also have the `own_files` of one rank. The engine then reads it a window at a
# time, each of which is encoded and checked as a table would be.

with_stream <- function(input, dataset, shuffle_buffer = NULL) {
  check_size(shuffle_buffer, allow_null = TRUE)
  if (!is.null(shuffle_buffer) && !input$shuffle) {
    abort_argument("{.arg shuffle_buffer} is given, but {.arg shuffle} is `FALSE`.")
  }
  input$stream <- list(
    dataset = dataset, chunk = dataset$.sample, shuffle_buffer = shuffle_buffer %||% 10000
  )
  input
}

is_stream <- function(input) !is.null(input[["stream"]])

# Evaluates `code` so that its messages say where the rows are from. A table that fit() has made of
# other data has `places` for that, which are like a stream's.
with_input_rows <- function(input, code) {
  places <- input[["stream"]] %||% input[["places"]]
  if (is.null(places)) code else with_rows_of(places$dataset, places$chunk, code)
}

# Spares the parsing of columns that nothing reads.
narrow_stream <- function(input, keys, has_response = TRUE) {
  if (any(keys %in% names(input$features))) {
    input$features <- input$features[names(input$features) %in% keys]
  }
  if (!has_response) input$response <- list()
  input
}

# The dataset's columns that the input needs.
stream_columns <- function(input) {
  keys <- c(names(input$features), names(input$response))
  is_computed <- keys %in% names(input$terms)
  unique(c(keys[!is_computed], unlist(lapply(input$terms[keys[is_computed]], `[[`, "columns"))))
}

# The same input, on the rows of another chunk.
input_on <- function(input, chunk) {
  for (part in c("features", "response")) {
    keys <- as.character(names(input[[part]]))
    columns <- table_columns(keys, chunk$data, input$terms, "data", recomputes = TRUE)
    as_plain <- if (part == "response") as_plain_response else as_plain_columns
    input[[part]] <- as_plain(columns)
  }
  input$variables <- chunk$data
  input$rows <- chunk$rows
  input$stream$chunk <- chunk
  input
}

# The functions through which the engine reads the stream. `encode(window, pass)` gives the engine's
# columns for an input, in the order of those that were `declared` for the first rows.
window_reader <- function(input, declared, encode) {
  stream <- input$stream
  columns <- stream_columns(input)
  widths <- lapply(Filter(is_list_column, input$features), function(x) max(lengths(x), 1))
  cursor <- chunk <- NULL
  pass <- 0
  close <- function() {
    if (!is.null(cursor)) cursor$close()
    cursor <<- chunk <<- NULL
  }
  open <- function(order) {
    close()
    pass <<- pass + 1
    cursor <<- stream$dataset$.open(columns, window_size(input), file_order(input, order))
  }
  advance <- function() {
    chunk <<- NULL
    chunk <<- cursor$read()
    chunk$rows %||% 0
  }
  read <- function() {
    encoded <- with_current_graph(NULL, with_rows_of(stream$dataset, chunk, {
      window <- input_on(input, chunk)
      for (name in names(widths)) attr(window$features[[name]], "width") <- widths[[name]]
      encode(window, pass)
    }))
    list(data = lapply(encoded, `[[`, "values"), dictionaries = lapply(encoded, `[[`, "dictionary"))
  }
  list(
    open = open, advance = advance, read = read, close = close,
    shuffle_rows = stream$shuffle_buffer, has_fixed_length = length(stream$dataset$.paths) > 0,
    # The NULL keeps the fingerprints that unfinished runs have stored.
    fingerprint = fingerprint_of(list(
      stream$dataset$.identify(), stream$dataset$.sample, lapply(declared, `[[`, "name"),
      if (input$shuffle) as.double(stream$shuffle_buffer), NULL, stream$own_files
    ))
  )
}

# A whole number of shuffle buffers, and enough rows that R's work on each window is small.
window_size <- function(input) {
  if (!input$shuffle) return(reading_size)
  buffer <- input$stream$shuffle_buffer
  list(rows = buffer * ceiling(8192 / buffer), bytes = 256e6)
}

file_order <- function(input, order) {
  files <- input$stream$own_files %||% seq_along(input$stream$dataset$.paths)
  if (!input$shuffle || length(files) < 2) return(files)
  files[order(as.double(vapply(sprintf("%.0f %d", order, files), fingerprint_text, "")))]
}

fingerprint_text <- function(x) .Call(cpp_fingerprint, x)

# A fingerprint is the same in every session of R, so it leaves out the header, which names
# R's version.
fingerprint_of <- function(x) .Call(cpp_fingerprint, serialize(x, NULL, version = 2)[-(1:14)])

# A window's column, held to the type and the shape that the graph was built for.
conform_column <- function(column, declared) {
  if (!identical(as.double(column$shape), as.double(declared$shape))) {
    abort_data("Column {.var {column$name}} has {prod(column$shape)} value{?s} in each row around
                {name_row(1)}, but {prod(declared$shape)} in the first rows.")
  }
  column$listed <- declared$listed
  if (column$dtype != declared$dtype) {
    check_whole(column, declared$dtype)
    if (declared$dtype == "bool") check_flags(column)
  }
  column
}

check_flags <- function(column) {
  row <- first_bad_row(`dim<-`(!column$values %in% 0:1, dim(column$values)))
  if (is.na(row)) return(invisible())
  abort_data(c(
    "Column {.var {column$name}} is not `TRUE` or `FALSE` in {name_row(row)}, as it was at first.",
    i = "Read it as numbers."
  ))
}
