# DuckDB's dbSendQuery() holds a whole result in memory, but its Arrow interface streams one.

# Returns a data frame of no rows with the columns that dbFetch() would give, or NULL if the query
# is not to be read through Arrow.
arrow_prototype <- function(connection, statement) {
  if (!inherits(connection, "duckdb_connection") || !has_duckdb_streams()) return(NULL)
  # A statement that can't be a subquery, or that is wrong, is left to dbSendQuery().
  empty <- paste0("SELECT * FROM (\n", sub("[;[:space:]]+$", "", statement), "\n) LIMIT 0")
  prototype <- tryCatch(DBI::dbGetQuery(connection, empty), error = function(error) NULL)
  if (all(vapply(prototype, comes_through_arrow, NA))) prototype
}

has_duckdb_streams <- function() {
  if (utils::packageVersion("duckdb") < "1.5.4") return(FALSE)
  if (requireNamespace("nanoarrow", quietly = TRUE)) return(TRUE)
  inform_once("nanoarrow", "Install the nanoarrow package, or DuckDB holds each result in memory.")
  FALSE
}

# Whether nanoarrow gives such a column the values that DuckDB's own conversion gives it.
comes_through_arrow <- function(x) {
  if (inherits(x, "POSIXct")) return(identical(attr(x, "tzone"), "UTC"))
  is.null(dim(x)) && (!is.object(x) || inherits(x, c("factor", "Date", "integer64")))
}

# Any other statement on the connection ends a stream, either with an error or as if no rows were
# left. A stream that stops after a full chunk is therefore sent again, and catches up.
fetch_arrow_rows <- function(query, statement, rows, prototype) {
  # With one more row, a result with a round number of rows does not end in a full chunk.
  size <- rows + 1
  frame <- if (!is.null(query$result)) {
    tryCatch(fetch_arrow_chunk(query$result, size, prototype), error = function(error) NULL)
  }
  if (is.null(frame) || (nrow(frame) == 0 && query$rows_taken %% size == 0)) {
    open_query(query, statement, send_arrow_query)
    left <- query$rows_taken
    repeat {
      frame <- fetch_arrow_chunk(query$result, size, prototype)
      if (nrow(frame) == 0 || nrow(frame) > left) break
      left <- left - nrow(frame)
    }
    if (left > 0) frame <- frame[-seq_len(left), , drop = FALSE]
  }
  frame
}

# These two functions of DBI are looked up when they are called, because older versions lack them.

send_arrow_query <- function(connection, statement) {
  getExportedValue("DBI", "dbSendQueryArrow")(connection, statement)
}

fetch_arrow_chunk <- function(result, size, prototype) {
  chunk <- getExportedValue("DBI", "dbFetchArrowChunk")(result, chunk_size = size)
  if (chunk$length == 0) return(prototype)
  # R's collector does not see Arrow's memory, and might leave many chunks in it.
  on.exit(nanoarrow::nanoarrow_pointer_release(chunk))
  list2DF(Map(arrow_column, prototype, chunk$children))
}

arrow_column <- function(like, values) {
  if (is.list(like)) return(lapply(nanoarrow::convert_array(values), identity))
  # Subsetting copies any strings that nanoarrow has left in the chunk.
  nanoarrow::convert_array(values, like)[seq_len(values$length)]
}
