#' How predictions change with a column
#'
#' Sets a column of `data` to one value in every row, averages the predictions, and does that for
#' each value of a grid. With two columns, it does so for each pair of values.
#'
#' The columns are the data's own, so every term of the formula that reads one follows it, and so do
#' the [parts of a date][calendar_part]. Where columns are related, some of the rows that this makes
#' are unlike any real one. The time is that of one `predict()` on `data` for each point of the
#' grid, and a few thousand rows are usually enough.
#'
#' @param object A trained estimator.
#' @param data A data frame, a named list, a matrix or a sparse matrix. It needs no response.
#' @param features One or two strings: columns that the model reads.
#' @param grid A named list with the values to try for some of the `features`, or `NULL`.
#' @param points A whole number: the most values to try of any other feature. They are values that
#'   occur: evenly spaced quantiles of numbers and dates, and the most frequent categories.
#' @param type A string: a numeric `type` of [predict()][predict.tenterhook_estimator], such as
#'   `"link"`. `NULL` takes a regressor's predictions, a classifier's probabilities, or all the
#'   floating-point predictions of a custom model.
#' @param eval_time For `type = "survival"`, numbers: the times at which to give the chance of it.
#' @param weights Numbers, at least 0: a weight for each row, which are looked up in `data` first.
#'   `NULL` weights all rows alike, however the model was trained.
#' @param x The result of `partial_dependence()`.
#' @param ... Not used.
#' @returns A tibble of the `features` and the mean `.pred`, with a row for each `.output` or
#'   `.eval_time` if the model has such. Of two classes, it has the second. A row of `data` that
#'   predicts `NA` throughout the grid is left out, with the warning of `predict()`.
#' @seealso [feature_importances()], and [explainers] for other packages.
#' @examples
#' set.seed(1)
#' model <- fit(boosted_trees_regressor(), Temp ~ ., data = airquality)
#' partial_dependence(model, airquality, "Wind", grid = list(Wind = c(5, 10, 15)))
#' plot(partial_dependence(model, airquality, c("Ozone", "Month")))
#' @export
partial_dependence <- function(object, data, features, grid = NULL, points = 20, type = NULL,
                               eval_time = NULL, weights = NULL) {
  object <- explained_model(object)
  check_given(features)
  check_that(features, length(features) %in% 1:2, "the names of one or two columns", "features")
  check_named_list(grid, allow_null = TRUE)
  check_size(points, min = 2)
  weights <- rlang::enquo(weights)
  table <- explained_table(object, data, weights)
  features <- named_features(features, table)
  given <- as_utf8(names2(grid))
  check_that(grid, all(given %in% features), "named after the `features`", "grid")
  if (!missing(points) && all(features %in% given)) {
    abort_argument("{.arg points} has no use if {.arg grid} has every feature.")
  }
  weights <- row_weights(weights, table) %||% rep(1, table$rows)
  values <- lapply(stats::setNames(nm = features), function(name) {
    grid_values(own_column(table$data, name), name, grid[match(name, given, 0)], points)
  })
  grid <- Map(`[`, values, expand.grid(lapply(unname(values), seq_along)))
  warn_of_unstable_features(object, table, features)
  means <- warning_once(mean_predictions(object, table, grid, weights, type, eval_time))
  outputs <- colnames(means)
  tibble::new_tibble(nrow = length(means), class = "tenterhook_dependence", drop_null(c(
    lapply(grid, rep, ncol(means)),
    list(
      .output = if (!is.null(outputs)) factor(outputs, unique(outputs))[col(means)],
      .eval_time = eval_time[col(means)], .pred = c(means)
    )
  )))
}

# Returns the values to try of the column `x`. `given` is a list of the user's own, or is empty.
grid_values <- function(x, name, given, points) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (!is.atomic(x) || NCOL(x) > 1) {
    abort_argument("{.arg features} must have one value in each row, which {.var {name}} does not.")
  }
  if (is.raw(x)) x <- as_numbers(x, name)
  if (length(given) > 0) return(given_values(x, given[[1]], paste0("grid$", name)))
  x <- x[!is.na(x) & !is.infinite(x)]
  if (length(x) == 0) abort_data("Column {.var {name}} has no values, so give a {.arg grid}.")
  distinct <- unique(x)
  if (length(distinct) > points) {
    distinct <- if (holds_labels(x)) {
      distinct[order(-tabulate(match(x, distinct)))[seq_len(points)]]
    } else {
      unique(sort(x)[ceiling(length(x) * (seq_len(points) - 0.5) / points)])
    }
  }
  unname(if (is.character(x)) sort(distinct, method = "radix") else sort(distinct))
}

given_values <- function(x, values, arg) {
  is_valid <- is.atomic(values) && is.null(dim(values)) && length(values) > 0
  check_that(values, is_valid, "a vector of one or more values", arg)
  if (is.factor(x)) {
    labels <- as.character(values)
    return(factor(labels, union(levels(x), labels), ordered = is.ordered(x)))
  }
  if (is.character(x)) return(as.character(values))
  is_alike <- kind_of_column(values) == kind_of_column(x)
  check_that(values, is_alike, paste0(kind_of_column(x), ", as in the data,"), arg)
  unname(values)
}

# A term such as `x - mean(x)` would hide the effect of a column that is the same in every row.
warn_of_unstable_features <- function(object, table, features) {
  reads_feature <- function(term) any(as_utf8(term$columns) %in% features)
  terms <- Filter(reads_feature, state_of(object)$blueprint$terms)
  warn_of_unstable_terms(list(
    terms = terms[!names(terms) %in% names(table$data)], rows = table$rows, variables = table$data,
    features = suppressWarnings(table_features(object, table$data))
  ))
}

# Returns a row for each point of the `grid`, and a column for each output.
mean_predictions <- function(object, table, grid, weights, type, eval_time) {
  never_predicts <- TRUE
  results <- explain_each(seq_along(grid[[1]]), function(point) {
    data <- table$data
    for (name in names(grid)) {
      data <- with_own_column(data, name, grid[[name]][rep(point, table$rows)])
    }
    numbers <- predicted_numbers(object, data, type, eval_time)
    has_gap <- rowSums(is.na(numbers)) > 0
    never_predicts <<- never_predicts & has_gap
    is_counted <- !has_gap & weights > 0
    shares <- weights[is_counted] / sum(weights[is_counted])
    list(means = colSums(numbers[is_counted, , drop = FALSE] * shares), rows = sum(is_counted))
  })
  means <- do.call(rbind, lapply(results, `[[`, "means"))
  # A mean over fewer rows than the others could not be compared with them.
  rows <- vapply(results, `[[`, 0, "rows")
  means[rows == 0 | rows < sum(!never_predicts & weights > 0), ] <- NA
  means
}
