#' Stream the rows of a database query
#'
#' `query_dataset()` reads a query's result in chunks, through any DBI connection. Like a
#' [csv_dataset()], it goes wherever a data frame does.
#'
#' The statement is sent once now, to see the columns, and then for each pass over the data. An
#' unfinished run resumes by passing over the rows that it has had, so give the statement an
#' `ORDER BY` if the database might change their order.
#'
#' If a column has no type in the first 1,000 rows, as a computed column of `NULL`s has none in
#' SQLite, the result is read on now until that column has a value.
#'
#' DuckDB streams a result only through Arrow, which needs duckdb 1.5.4 or later and the nanoarrow
#' package. Without those, DuckDB holds the whole result in memory. It also does so for a result
#' with intervals, times of day, arrays, structs or maps, or with times in another zone than UTC.
#'
#' A connection can have only one open result. If another query interrupts this one, such as that
#' of an evaluation during training, it is sent again and catches up. Two connections avoid that
#' cost.
#'
#' @param connection A connection from `DBI::dbConnect()`, which must stay open.
#' @param statement A string: the SQL of a query.
#' @returns A dataset. See [head.tenterhook_dataset()] to look at it.
#' @family datasets
#' @examplesIf requireNamespace("RSQLite", quietly = TRUE)
#' connection <- DBI::dbConnect(RSQLite::SQLite())
#' DBI::dbWriteTable(connection, "cars", mtcars)
#' cars <- query_dataset(connection, "SELECT mpg, wt FROM cars WHERE cyl > 4 ORDER BY rowid")
#' train(linear_regressor(column_numeric("wt")), input_fn(mpg ~ wt, data = cars))
#' DBI::dbDisconnect(connection)
#' @export
query_dataset <- function(connection, statement) {
  check_inherits(connection, "DBIConnection", "a connection from `DBI::dbConnect()`")
  check_string(statement)
  statement <- as.vector(statement)
  details <- c(statement = toString(gsub("\\s+", " ", statement), width = 200))
  prototype <- arrow_prototype(connection, statement)
  start <- function(rows, columns) query_cursor(connection, statement, rows, prototype)
  new_frame_dataset("query", details, start, is_finite = TRUE)
}

# With a `prototype` from arrow_prototype(), the rows come through Arrow.
query_cursor <- function(connection, statement, rows, prototype = NULL) {
  query <- list2env(list(connection = connection, rows_taken = 0, has_ended = FALSE))
  read <- function() {
    if (query$has_ended) return(NULL)
    if (!DBI::dbIsValid(connection)) {
      abort_as("unavailable", "The {.arg connection} of the query has been closed.")
    }
    frame <- withCallingHandlers(
      if (is.null(prototype)) {
        fetch_rows(query, statement, rows)
      } else {
        fetch_arrow_rows(query, statement, rows, prototype)
      },
      error = function(error) {
        close_query(query)
        abort_as("io", "The query failed.", parent = error)
      }
    )
    query$rows_taken <- query$rows_taken + nrow(frame)
    query$has_ended <- nrow(frame) == 0 || DBI::dbHasCompleted(query$result)
    if (query$has_ended) close_query(query)
    frame
  }
  list(read = read, close = function() close_query(query))
}

fetch_rows <- function(query, statement, rows) {
  if (is.null(query$result) || !DBI::dbIsValid(query$result)) {
    open_query(query, statement, DBI::dbSendQuery)
    left <- query$rows_taken
    while (left > 0 && !DBI::dbHasCompleted(query$result)) {
      left <- left - nrow(DBI::dbFetch(query$result, min(left, rows)))
    }
  }
  DBI::dbFetch(query$result, rows)
}

open_query <- function(query, statement, send) {
  for (other in the$open_queries) {
    if (identical(other$connection, query$connection)) close_query(other)
  }
  query$result <- send(query$connection, statement)
  the$open_queries <- c(the$open_queries, query)
}

close_query <- function(query) {
  result <- query$result
  query$result <- NULL
  the$open_queries <- Filter(function(other) !identical(other, query), the$open_queries)
  if (!is.null(result) && DBI::dbIsValid(result)) DBI::dbClearResult(result)
  invisible()
}
