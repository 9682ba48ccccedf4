#' Stream CSV files
#'
#' `csv_dataset()` describes CSV files that may be far larger than memory. Give the result to
#' [input_fn()], [fit()][fit.tenterhook_estimator] or [predict()][predict.tenterhook_estimator] in
#' place of a data frame. The engine parses the next rows on a thread of its own while the model
#' trains. `vignette("scaling")` has more on streams.
#'
#' How each file is written is found from its first lines:
#'
#' * The text may be UTF-8 or UTF-16, with or without a byte-order mark, with any line ends, and
#'   compressed by gzip. Other text is read as Latin-1, with a message, unless you give its
#'   `encoding`.
#' * Cells are separated by commas, semicolons, tabs or bars. They may be padded with spaces, or
#'   quoted and hold line breaks.
#' * Numbers have a decimal point or a decimal comma, and may have a currency's symbol, a percent
#'   sign or marks between the thousands. Dates and times are as ISO 8601 has them, and in UTC
#'   unless they give an offset. A column of dates in another form gets a message, and needs its
#'   format in `col_types`.
#' * A title above the header, blank rows, and the row names of [write.csv()] are passed over. A row
#'   of totals below the data is read as data.
#' * The files may have their columns in different orders.
#'
#' A file that can be read in two ways is an error, which names the argument that settles it. So is
#' a row with too few or too many cells, or a cell that does not suit its column: those name the
#' file and the line. A row may have 16 MiB and 100,000 cells, and a cell 1 MiB.
#'
#' @section Text that resembles numbers:
#' A column is text if reading its first rows as numbers would change them:
#'
#' * Codes with leading zeros, such as `01067`. [fit()][fit.tenterhook_estimator] takes them for
#'   categories. They still serve as numbers for [column_numeric()], as a regressor's response, and
#'   in a formula's arithmetic.
#' * Whole numbers that are too long for a double to hold.
#' * Quoted text such as `"1,2"`, `"(1)"`, `"+4930123456"`, or `"1.1"` beside `"1.10"`. Signed and
#'   formatted numbers, such as `+1.5` and `"1,234.50"`, are numbers. So is `"1,2"` in a file whose
#'   quotes do not set text apart from numbers; if commas also part its cells, a message says so.
#'
#' If such a cell first occurs further down a column of whole numbers, it is an error, and
#' `col_types` must say what the column holds.
#'
#' @param files A character vector of paths, or of patterns such as `"data/part-*.csv.gz"`.
#' @param col_names `TRUE` if each file has a header. `FALSE` if none has, for columns called `X1`,
#'   `X2` and so on, or a character vector of names for those. `NULL` expects a header, and stops if
#'   that looks like data.
#' @param col_types A named character vector, or `NULL`. Each is `"numeric"`, `"integer"`,
#'   `"logical"`, `"character"`, `"Date"`, `"POSIXct"`, or a format of [strptime()] such as
#'   `"%d/%m/%Y"`. A format gives dates, or times if it has a time of day, and its names of months
#'   are those of the session's locale. The other columns take their type from the first rows, where
#'   whole numbers are `"numeric"`.
#' @param delimiter A string of one character, or `NULL` to find it.
#' @param decimal_mark `"."`, `","`, or `NULL` to find it.
#' @param na A character vector: the cells that stand for a missing value.
#' @param skip A whole number: the lines above the header. `NULL` finds them.
#' @param encoding A string: the files' encoding, as [iconvlist()] names it, such as `"CP1251"`.
#'   `NULL` chooses among UTF-8, UTF-16 and Latin-1.
#' @returns A dataset. See [head.tenterhook_dataset()] to look at it.
#' @family datasets
#' @examples
#' path <- tempfile(fileext = ".csv")
#' write.csv2(iris, path)
#' flowers <- csv_dataset(path)
#' flowers
#'
#' model <- linear_classifier(column_numeric(names(iris)[1:4]), n_classes = 3)
#' train(model, input_fn(Species ~ ., data = flowers, batch_size = 16, num_epochs = 20))
#' evaluate(model, input_fn(Species ~ ., data = flowers))
#'
#' writeLines(c("postcode,day,sales", "01067,31/01/2024,12.5", "20095,01/02/2024,8"), path)
#' head(csv_dataset(path, col_types = c(day = "%d/%m/%Y")))
#' @export
csv_dataset <- function(files, col_names = NULL, col_types = NULL, delimiter = NULL,
                        decimal_mark = NULL, na = c("", "NA"), skip = NULL, encoding = NULL) {
  paths <- expand_files(files)
  check_col_names(col_names)
  is_letter <- is_string(delimiter) && nchar(delimiter, "bytes") == 1 && validUTF8(delimiter)
  check_that(
    delimiter, is_letter && !delimiter %in% c("\"", "\r", "\n"),
    "one ASCII character that is no quote or line end,", "delimiter", allow_null = TRUE
  )
  if (!is.null(decimal_mark)) check_choice(decimal_mark, c(".", ","))
  check_that(na, is.character(na) && !anyNA(na), "a character vector", "na")
  check_size(skip, min = 0, allow_null = TRUE)
  check_string(encoding, allow_null = TRUE)
  check_col_types(col_types)
  csv <- list(
    delimiter = delimiter, decimal_mark = decimal_mark, skip = skip, na = na,
    has_header = if (!is.null(col_names)) isTRUE(col_names),
    names = if (is.character(col_names)) col_names, encoding = encoding,
    number_columns = names(col_types)[col_types %in% number_types]
  )
  fields <- lapply(.Call(cpp_find_fields, paths, csv), function(field) {
    list(name = field$name, type = field$type, shape = 1, may_hold_codes = field$may_hold_codes)
  })
  fields <- with_col_types(fields, col_types)
  # Each file has a dialect of its own, but a column of numbers is one in all of them.
  is_number <- vapply(fields, function(field) field$type %in% number_types, NA)
  csv$number_columns <- vapply(fields[is_number], `[[`, "", "name")
  dataset <- new_file_dataset("CSV dataset", paths, with_time_types(fields, paths, csv), csv)
  sample <- dataset$.sample$data
  mention_other_dates(sample[!names(sample) %in% names(col_types)])
  dataset
}

number_types <- c("numeric", "integer")

# Settles the types of the fields in which the engine has seen something like dates.
with_time_types <- function(fields, paths, csv) {
  is_open <- vapply(fields, function(field) field$type == "time", NA)
  if (!any(is_open)) return(fields)
  cursor <- file_cursor(paths, seq_along(paths), csv, fields[is_open], sample_size, FALSE)
  on.exit(cursor$close())
  types <- lapply(cursor$read()$data, time_type_of)
  replace(fields, is_open, Map(`[[<-`, fields[is_open], "type", types))
}

check_col_names <- function(x) {
  are_names <- is.character(x) && length(x) > 0 && !anyNA(x) && all(nzchar(x)) && !anyDuplicated(x)
  check_that(
    x, isTRUE(x) || isFALSE(x) || are_names, "a flag, distinct names", "col_names",
    allow_null = TRUE
  )
}

check_col_types <- function(x) {
  is_valid <- is.character(x) && is_named2(x) && !anyDuplicated(names(x))
  check_that(x, is_valid, "a named character vector", "col_types", allow_null = TRUE)
  for (name in names(x)) {
    arg <- paste0("col_types[\"", name, "\"]")
    if (is_time_format(x[[name]])) {
      check_time_format(x[[name]], arg)
    } else {
      check_choice(x[[name]], c(number_types, "logical", "character", names(time_types)), arg = arg)
    }
  }
}

with_col_types <- function(fields, col_types) {
  names <- vapply(fields, `[[`, "", "name")
  absent <- setdiff(names(col_types), names)
  if (length(absent) > 0) abort_no_column(absent, names)
  replace(fields, match(names(col_types), names), Map(function(name, type) {
    if (!is_time_format(type)) return(list(name = name, type = type, shape = 1))
    list(name = name, type = time_type_of_format(type), shape = 1, format = type)
  }, names(col_types), col_types))
}
