#' Stream Parquet files and other Arrow data
#'
#' Whatever takes a dataset such as [csv_dataset()] makes also takes one from
#' `arrow::open_dataset()`, or an Arrow table. So Parquet and Feather files, partitioned or not,
#' stream into [fit()][fit.tenterhook_estimator], [input_fn()], [evaluate()] and `predict()`. A pass
#' reads only the columns that the model needs, and gives the rows in the order of the files.
#'
#' dplyr's `filter()`, `select()` and `mutate()` on such data stream too. A query that sorts, joins
#' or summarises is refused: store its result first, with `dplyr::compute()` or
#' `arrow::write_dataset()`.
#'
#' Arrow runs every scan to its end, also when no more rows are wanted. So the look at the first
#' rows, and a run that stops early, each cost a scan of the files. A `filter()` on the partitions
#' limits that.
#'
#' @family datasets
#' @examplesIf requireNamespace("arrow", quietly = TRUE) && arrow::arrow_with_dataset()
#' directory <- tempfile()
#' arrow::write_dataset(mtcars, directory, partitioning = "cyl")
#' cars <- arrow::open_dataset(directory)
#' model <- fit(linear_regressor(), mpg ~ wt + cyl, data = cars)
#' evaluate(model, cars)
#' @name arrow-datasets
NULL

is_arrow <- function(x) inherits(x, c("ArrowObject", "arrow_dplyr_query"))

# Returns Arrow's data as a dataset, and anything else as it is.
from_arrow <- function(x, arg = caller_arg(x)) {
  if (!is_arrow(x)) return(x)
  source <- arrow_source(x, arg)
  has_files <- inherits(source, "FileSystemDataset")
  files <- if (has_files) source$files
  # By default, Arrow would keep in memory all that it has read of a Parquet file.
  options <- if (has_files && source$format$type == "parquet") {
    arrow::FragmentScanOptions$create("parquet", pre_buffer = FALSE)
  }
  start <- function(rows, columns) {
    # Unlike a query's own reader, a scanner keeps the rows in order and waits for a slow consumer.
    arrow_cursor(reading_arrow(arrow::Scanner$create(
      x, columns, use_threads = FALSE, batch_size = min(rows, reading_size$rows),
      fragment_scan_options = options
    )$ToRecordBatchReader()))
  }
  identity <- list(basename(as.character(files)), file.size(as.character(files)))
  new_frame_dataset("Arrow data", character(), start, identity = identity)
}

# Returns the dataset or the table behind `x`, if each scan of `x` gives the same rows in order.
arrow_source <- function(x, arg) {
  is_query <- inherits(x, "arrow_dplyr_query")
  source <- if (is_query) x$.data else x
  if (inherits(source, c("Dataset", "ArrowTabular")) && !(is_query && length(x$arrange_vars) > 0)) {
    return(source)
  }
  abort_argument(c(
    "{.arg {arg}} must be an Arrow dataset or table, or a query that only filters, selects and
     mutates one.",
    i = "Store its rows first, with {.fn dplyr::compute} or {.fn arrow::write_dataset}."
  ))
}

arrow_cursor <- function(reader) {
  # A first table with no rows says what the columns hold, even if no rows follow.
  empty <- arrow::arrow_table(schema = reader$schema)
  read <- function() {
    batch <- empty %||% reading_arrow(reader$read_next_batch())
    empty <<- NULL
    if (!is.null(batch)) reading_arrow(as.data.frame(batch))
  }
  list(read = read, close = function() reading_arrow(reader$Close()))
}

reading_arrow <- function(code) {
  withCallingHandlers(code, error = function(error) {
    abort_as("io", "Can't read the Arrow data.", parent = error)
  })
}
