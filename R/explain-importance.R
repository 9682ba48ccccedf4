#' Which columns a model depends on
#'
#' Shuffles one column of `data` at a time, and says how much worse that makes a metric of
#' [evaluate()]. Rows that the model was not trained on show what it needs to predict well; its own
#' rows also credit what it has learned by heart.
#'
#' The columns are the data's own. So `x` is shuffled once for `log(x)` and `x:z` together, a factor
#' for all its levels, and a date for all its [parts][calendar_part]. The column behind an offset
#' counts as any other. The response and the weights stay in their rows. Two columns that say the
#' same can each look unimportant. The shuffles follow [set.seed()], and are the same for every
#' column.
#'
#' With no `data`, boosted trees say instead how much each feature column's splits lowered the
#' training loss. That is free, but favours columns with many distinct values.
#'
#' @param object A trained estimator.
#' @param data A data frame, a named list, a matrix or a sparse matrix, with the features and the
#'   response, which is `y` for a model that was fitted on `x` and `y`. For boosted trees, it may be
#'   `NULL`.
#' @param features A character vector: the columns to shuffle. `NULL` takes all that the model
#'   reads.
#' @param metric A string: a metric of `evaluate()`. `NULL` takes `"average_loss"`, or the `"loss"`
#'   of a model that has no such metric. Higher is better if the name has `accuracy`, `acc`, `auc`,
#'   `precision`, `recall` or `concordance`, and otherwise lower is.
#' @param repeats A whole number: how often each column is shuffled.
#' @param weights Numbers, at least 0: a weight for each row, which are looked up in `data` first.
#'   A model's `weight_column` applies without this, but the `weights` that `fit()` was given do
#'   not.
#' @param x The result of `feature_importances()`.
#' @param n A whole number: the most columns to plot.
#' @param ... Not used.
#' @returns A tibble, the most important first, of each `feature`; its `importance`, which is the
#'   mean worsening of the metric; and the `std_error` of that mean over the shuffles. Its
#'   attributes `metric` and `baseline` are the metric's name and its value with nothing shuffled.
#'
#'   With no `data`, the `importance` is the share of the gain, and `splits` counts the splits.
#' @seealso [partial_dependence()], [feature_contributions()], and [explainers] for other packages.
#' @examples
#' set.seed(1)
#' model <- fit(linear_regressor(), mpg ~ log(hp) + wt * factor(am) + qsec, data = mtcars)
#' importances <- feature_importances(model, mtcars)
#' importances
#' plot(importances)
#'
#' feature_importances(fit(boosted_trees_regressor(), mpg ~ ., data = mtcars))
#' @export
feature_importances <- function(object, data = NULL, features = NULL, metric = NULL, repeats = 5,
                                weights = NULL) {
  check_string(metric, allow_null = TRUE)
  check_size(repeats)
  weights <- rlang::enquo(weights)
  if (!is.null(data)) {
    object <- explained_model(object)
    return(warning_once(permutation_importances(object, data, features, metric, repeats, weights)))
  }
  check_estimator(object)
  is_given <- c(
    features = !is.null(features), metric = !is.null(metric), repeats = !missing(repeats),
    weights = !rlang::quo_is_null(weights)
  )
  if (any(is_given)) abort_argument("{.arg {names(which(is_given))}} need{?s/} {.arg data}.")
  training_importances(state_of(object)$model, object) %||% abort_argument(c(
    "{.arg data} must be given, with the rows whose columns are to be shuffled.",
    i = "Only boosted trees know their importances from training."
  ))
}

# Returns the importances that a model has recorded in training, or NULL.
training_importances <- function(model, object) UseMethod("training_importances")

#' @export
training_importances.default <- function(model, object) NULL

new_importances <- function(columns, ...) {
  columns <- lapply(columns, `[`, order(-columns$importance))
  tibble::new_tibble(columns, ..., nrow = length(columns$feature), class = "tenterhook_importances")
}

permutation_importances <- function(object, data, features, metric, repeats, weights) {
  table <- explained_table(object, data, weights)
  features <- named_features(features %||% table$features, table)
  score <- table_scorer(object, table, weights)
  metrics <- score(table$data)
  metric <- metric %||% intersect(c("average_loss", "loss"), names(metrics))[[1]]
  check_choice(metric, setdiff(names(metrics), "global_step"))
  baseline <- metrics[[metric]]
  if (!is.finite(baseline)) abort_data("The metric {.val {metric}} is {baseline} on {.arg data}.")
  orders <- lapply(seq_len(repeats), function(i) sample.int(table$rows))
  changes <- explain_each(features, function(name) {
    column <- own_column(table$data, name)
    vapply(orders, function(order) {
      shuffled <- with_own_column(table$data, name, rows_of(column, order))
      withCallingHandlers(
        # The values are those of the baseline, which has warned of any that are unknown.
        suppressWarnings(score(shuffled), "tenterhook_unknown_values")[[metric]] - baseline,
        tenterhook_bad_data = function(error) {
          abort_as("bad_data", "Can't evaluate with {.var {name}} shuffled.", parent = error)
        }
      )
    }, 0)
  })
  direction <- if (is_higher_better(metric)) -1 else 1
  new_importances(metric = metric, baseline = baseline, list(
    feature = features, importance = direction * vapply(changes, mean, 0),
    std_error = vapply(changes, stats::sd, 0) / sqrt(repeats)
  ))
}

# Returns a function that gives the model's metrics for the features in some data, against the
# response and the weights of the `table`.
table_scorer <- function(object, table, weights) {
  model <- state_of(object)$model
  if (is.null(state_of(object)$blueprint$labels)) {
    abort_argument("{.arg object} was trained with no response, so no data frame can score it.")
  }
  input <- suppressWarnings(evaluation_input(object, table$data, NULL))
  values <- row_weights(weights, table)
  if (!is.null(values) && !has_fit_weights(model)) model <- with_fit_weights(model, weights)
  key <- model$weight_column$key
  # A column that is both a feature and the weights is shuffled only as a feature.
  if (isTRUE(key %in% feature_keys(object))) {
    values <- input$features[[key]]
    model$weight_column[c("name", "key")] <- weights_key
  }
  input$features[[weights_key]] <- values
  object <- copy_estimator(object, model = model)
  function(data) {
    features <- as_plain_columns(table_features(object, data, "data"))
    input$features[names(features)] <- features
    scalar_metrics(evaluate(object, as_input_fn(input), simplify = FALSE))
  }
}
