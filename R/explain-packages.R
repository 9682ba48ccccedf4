#' Explain a model with vip, DALEX or marginaleffects
#'
#' These packages take a trained estimator as they take a model from `glm()`. They see a regressor's
#' predictions and a classifier's probabilities, which for two classes are those of the second.
#'
#' Where they look for the model's own data, they get the rows that
#' [fit()][fit.tenterhook_estimator] was given. A model that was read from a file, trained by
#' [train()] or fitted on a dataset has none, so give it `data` or `newdata`.
#'
#' @section vip:
#' `vi()` and `vip()` give [feature_importances()], and pass on its arguments, such as `data`. With
#' no `data`, boosted trees give their gains, and any other model shuffles the rows that it was
#' fitted on. `method = "permute"` needs no `pred_wrapper` for a metric that is given by name.
#'
#' @section DALEX:
#' `explain()` needs no `predict_function`. Its `predict_function_target_column` picks a class or an
#' output.
#'
#' @section marginaleffects:
#' The `type` is `"response"` or `"link"`. A linear model with [standard errors][model-generics] has
#' them there too, and any other model has estimates only. Trees predict in steps, so ask for their
#' `comparisons()` and not their `slopes()`. A network computes in float32, so its slopes for single
#' rows are more precise with a larger `eps`.
#'
#' When both packages are loaded, the estimators' class is added to the option
#' `marginaleffects_model_classes`.
#'
#' @examples
#' model <- fit(linear_classifier(), am ~ wt + log(hp), data = mtcars)
#' if (requireNamespace("vip", quietly = TRUE)) vip::vi(model)
#' if (requireNamespace("DALEX", quietly = TRUE)) {
#'   DALEX::model_performance(DALEX::explain(model, mtcars, mtcars$am, verbose = FALSE))
#' }
#' if (requireNamespace("marginaleffects", quietly = TRUE)) marginaleffects::avg_slopes(model)
#' @name explainers
NULL

# Returns the rows that fit() was given and used, as a chunk with any weights among its columns.
fitted_chunk <- function(object, generic) {
  table <- fitting_arguments(object, generic)
  if (is_dataset(table$data)) {
    abort_as("unavailable", "{.fn {generic}} needs data, since the model was fitted on a dataset.")
  }
  model <- state_of(object)$model
  data <- as.list(table_data(table, c(model$keys, model$weight_column$key)))
  chosen_rows(list(data = data, rows = common_rows(data)), table)
}

#' @rawNamespace S3method(vip::vi_model, tenterhook_estimator, importances_for_vip)
importances_for_vip <- function(object, data = NULL, ...) {
  recorded <- if (is.null(data) && ...length() == 0) {
    training_importances(state_of(object)$model, object)
  }
  importances <- recorded %||% if (!is.null(data)) {
    feature_importances(object, data, ...)
  } else {
    own <- fitted_chunk(object, "vi")$data
    if ("weights" %in% ...names()) {
      feature_importances(object, own, ...)
    } else {
      feature_importances(object, own, ..., weights = !!own[[weights_key]])
    }
  }
  tibble::new_tibble(
    list(Variable = importances$feature, Importance = importances$importance),
    nrow = nrow(importances), class = "vi", type = attr(importances, "metric") %||% "gain"
  )
}

#' @rawNamespace S3method(vip::vi_permute, tenterhook_estimator, permute_for_vip)
permute_for_vip <- function(object, ..., metric = NULL, event_level = NULL, pred_wrapper = NULL) {
  has_classes <- state_of(object)$model$response$has_classes
  # Only the user knows whether a function of a classifier's predictions wants the classes.
  if (!is.null(pred_wrapper) || (has_classes && !is_string(metric))) return(NextMethod())
  NextMethod(pred_wrapper = function(object, newdata) {
    if (!has_classes) return(drop_single_column(predicted_numbers(object, newdata)))
    if (tolower(metric) %in% c("accuracy", "bal_accuracy", "youden")) {
      return(stats::predict(object, newdata)$.pred_class)
    }
    chances <- unname(as.matrix(stats::predict(object, newdata, type = "prob")))
    if (ncol(chances) > 2) chances else chances[, if (identical(event_level, "second")) 2 else 1]
  })
}

#' @rawNamespace S3method(DALEX::yhat, tenterhook_estimator, predict_for_dalex)
predict_for_dalex <- function(X.model, newdata, ...) { # nolint: object_name_linter.
  target <- attr(X.model, "predict_function_target_column")
  if (is.null(target)) return(drop_single_column(predicted_numbers(X.model, newdata)))
  predicted_numbers(X.model, newdata, keeps_both_classes = TRUE)[, target]
}

#' @rawNamespace S3method(DALEX::model_info, tenterhook_estimator, describe_for_dalex)
describe_for_dalex <- function(model, is_multiclass = FALSE, ...) {
  gives_chances <- identical(main_type(state_of(model)$model$response), "prob")
  type <- if (is_multiclass) "multiclass" else "classification"
  if (!gives_chances) type <- "regression"
  version <- as.character(utils::packageVersion("tenterhook"))
  structure(list(package = "tenterhook", ver = version, type = type), class = "model_info")
}
