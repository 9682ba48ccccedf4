# A spool is a dataset's rows, dealt at random into temporary files that each fit in memory. Reading
# the files in a random order and shuffling each gives a shuffle of all the rows.

# `read(visit)` passes each chunk to `visit`. Returns the files' `paths`, their `rows`, and whether
# each `is_held` out. There are about `count` of them, and as many for each of some `ranks`.
spool_rows <- function(read, count, share, ranks, seed, frame) {
  directory <- tempfile("rows")
  defer_call(call("unlink", directory, recursive = TRUE, expand = FALSE), frame)
  counts <- ranks * ceiling(count * c(1 - share, share) / ranks)
  is_held <- rep(c(FALSE, TRUE), counts)
  ends <- cumsum(rep(c(1 - share, share) / pmax(counts, 1), counts))
  paths <- file.path(directory, seq_along(ends))
  rows <- pieces <- numeric(length(paths))
  waiting <- list()
  values <- deals <- 0
  deal <- function() {
    chunk <- bind_chunks(waiting)
    deals <<- deals + 1
    draws <- uniform_numbers(chunk$rows, (seed + 7919 * deals) %% .Machine$integer.max)
    groups <- split(seq_len(chunk$rows), findInterval(draws, ends[-length(ends)]) + 1L)
    files <- as.integer(names(groups))
    Map(function(own, path) append_piece(chunk_rows(chunk, own), path), groups, paths[files])
    rows[files] <<- rows[files] + lengths(groups)
    pieces[files] <<- pieces[files] + 1
    waiting <<- list()
    values <<- 0
  }
  make_directory(directory)
  read(function(chunk) {
    waiting[[length(waiting) + 1]] <<- chunk
    values <<- values + count_values(chunk)
    if (values >= the$most_values_in_memory / 2) deal()
  })
  if (length(waiting) > 0) deal()
  lapply(list(paths = paths, rows = rows, pieces = pieces, is_held = is_held), `[`, rows > 0)
}

append_piece <- function(chunk, path) {
  refuse <- function(condition) {
    abort_as("io", "Can't write the shuffled rows to {.path {path}}.", parent = condition)
  }
  tryCatch(error = refuse, warning = refuse, {
    connection <- file(path, "ab")
    tryCatch(serialize(chunk, connection, xdr = FALSE), finally = close(connection))
  })
}

# Returns the files that are held out, or the others, or with NULL all. Each file is one chunk.
spooled_dataset <- function(spool, is_held = NULL) {
  own <- if (is.null(is_held)) seq_along(spool$paths) else which(spool$is_held == is_held)
  read_file <- function(i) {
    connection <- file(spool$paths[[i]], "rb")
    on.exit(close(connection))
    bind_chunks(lapply(seq_len(spool$pieces[[i]]), function(piece) unserialize(connection)))
  }
  open <- function(columns, size, files) {
    read <- function() {
      if (length(files) == 0) return(NULL)
      chunk <- read_file(own[[files[[1]]]])
      files <<- files[-1]
      replace(chunk, "data", list(chunk$data[columns]))
    }
    list(read = read, close = function() NULL)
  }
  identify <- function() list(spool$identity, is_held)
  sample <- read_file(c(own, 1)[[1]])
  paths <- spool$paths[own]
  new_dataset("shuffled dataset", character(), open, sample, spool$name_place, identify, paths)
}
