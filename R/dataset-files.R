# Datasets whose files the engine parses. A field is a list of a column's `name`, its `type`, the
# `shape` of one row (NULL for any number of values), and any `default` values. In a CSV file it may
# have the `format` of its times, and say whether it `may_hold_codes`, as streams/chunk.h explains.

# `csv` is the options of CSV files, or NULL for TFRecord files.
new_file_dataset <- function(title, paths, fields, csv = NULL) {
  if (length(fields) == 0) abort_data("{.path {paths[[1]]}} has no columns.")
  names(fields) <- vapply(fields, `[[`, "", "name")
  tell <- note_teller()
  open <- function(columns, size, files) {
    file_cursor(paths, files, csv, fields[columns], size, tell = tell)
  }
  cursor <- file_cursor(paths, seq_along(paths), csv, fields, sample_size, FALSE, tell)
  on.exit(cursor$close())
  shown <- paste0(paths[[1]], if (length(paths) > 1) paste(" and", length(paths) - 1, "more"))
  # The effect of these two options shows in the first rows, which a run's fingerprint also covers.
  # Leaving the options out lets a run resume from a checkpoint of release 1.0.0.
  options <- csv[!names(csv) %in% c("encoding", "number_columns")]
  new_dataset(
    title, c(files = shown), open, cursor$read() %||% empty_chunk(fields),
    name_place = function(file, line) name_line(paths[[file]], line, csv),
    identify = function() list(basename(paths), file.size(paths), options), paths = paths
  )
}

# Returns a function that gives the engine's notes as messages, once for each option that they name.
note_teller <- function() {
  told <- character()
  function(notes) {
    for (option in setdiff(names(notes), told)) {
      told <<- c(told, option)
      if (!is_quiet()) rlang::inform(engine_bullets(notes[[option]]))
    }
  }
}

name_line <- function(path, line, csv) {
  paste(if (is.null(csv)) "record" else "line", format_count(line), "of", path)
}

# The files that paths or patterns name. Those of a pattern are sorted, whatever the locale.
expand_files <- function(files) {
  is_valid <- is.character(files) && length(files) > 0 && !anyNA(files) && all(nzchar(files))
  check_that(files, is_valid, "paths or patterns, as a character vector", "files")
  paths <- lapply(path.expand(files), function(pattern) {
    found <- if (file.exists(pattern)) pattern else sort(Sys.glob(pattern), method = "radix")
    if (length(found) == 0) abort_as("not_found", "There is no file {.path {pattern}}.")
    if (all(dir.exists(found))) {
      abort_argument(c(
        "{.path {found[[1]]}} is a directory.",
        i = "Name its files, or give a pattern such as {.path {file.path(found[[1]], '*')}}."
      ))
    }
    found[!dir.exists(found)]
  })
  normalizePath(unlist(paths), winslash = "/")
}

file_cursor <- function(paths, files, csv, fields, size, reads_ahead = TRUE, tell = identity) {
  wanted <- lapply(fields, function(field) {
    if (field$type %in% names(time_types)) field$type <- "time"
    c(field, width = if (!is.null(field$shape)) prod(field$shape))
  })
  handle <- .Call(cpp_chunks_open, paths, files - 1, csv, unname(wanted), size$rows, size$bytes)
  read <- function() {
    chunk <- .Call(cpp_chunks_next, handle, reads_ahead)
    if (is.null(chunk)) return(NULL)
    tell(chunk$notes)
    name_place <- function(row) name_line(paths[[chunk$files[[row]]]], chunk$lines[[row]], csv)
    data <- Map(field_column, fields, chunk$values, chunk$counts, list(name_place))
    list(data = data, rows = length(chunk$lines), files = chunk$files, lines = chunk$lines)
  }
  list(read = read, close = function() .Call(cpp_chunks_close, handle))
}

# `values` go row after row.
field_column <- function(field, values, counts, name_place) {
  shape <- field$shape
  if (is.null(shape)) {
    rows <- seq_along(counts)
    groups <- structure(rep.int(rows, counts), levels = as.character(rows), class = "factor")
    return(unname(split(values, groups)))
  }
  if (field$type %in% names(time_types)) return(time_column(field, values, name_place))
  if (field$type == "code") return(new_codes(values))
  if (identical(as.double(shape), 1)) return(values)
  aperm(array(values, c(rev(shape), length(values) / prod(shape))))
}

empty_chunk <- function(fields) {
  data <- lapply(fields, function(field) {
    type <- if (field$type %in% c("code", names(time_types))) "character" else field$type
    field_column(field, vector(type), integer())
  })
  list(data = data, rows = 0, files = integer(), lines = numeric())
}
