#' Engines for parsnip
#'
#' While tenterhook is loaded, `parsnip::set_engine("tenterhook")` works for `mlp()`,
#' `linear_reg()`, `logistic_reg()`, `multinom_reg()`, `poisson_reg()`, `survival_reg()`,
#' `proportional_hazards()` and `boost_tree()`, in each mode that the installed parsnip gives them.
#' parsnip calls these
#' functions, so their arguments are what a model and its `set_engine()` can take. Each prepares the
#' data as [fit()][fit.tenterhook_estimator] does: factors and missing values need no recipe. See
#' `vignette("tidymodels")`.
#'
#' A `penalty` is `penalty * (mixture * sum(abs(w)) + (1 - mixture) / 2 * sum(w^2))`, where `w` are
#' the weights of the standardised predictors. It is added to the mean cross-entropy, to half the
#' mean squared error of the standardised outcome, or to another [family's][families] mean loss. A
#' linear model is solved exactly, unless it is given a `learn_rate`, `epochs` or a `batch_size`.
#'
#' Every numeric argument but `weights` can be `tune()`d, in the model or in `set_engine()`, and has
#' a dials object with a range.
#'
#' @param formula A formula, as in [input_fn()]. A numeric outcome makes a regressor, and any other
#'   a classifier.
#' @param data A data frame. Its columns from the sparsevctrs package stay sparse.
#' @param weights Numbers, at least 0: a case weight for each row. Only their ratios count. `NULL`
#'   weights all alike.
#' @param hidden_units Whole numbers: the width of each hidden layer.
#' @param penalty A number, at least 0.
#' @param mixture A number from 0, for ridge, to 1, for the lasso.
#' @param dropout A number, at least 0 and below 1: the share of hidden outputs to drop in training.
#' @param activation The name of an activation, as in [layer_dense()].
#' @param learn_rate A positive number: Adam's first rate or, for trees, the factor of each leaf.
#' @param epochs,batch_size Whole numbers: the most passes over the data, and the rows of a step.
#'   `NULL` suits the data's size.
#' @param validation A number, at least 0 and below 1: the share of the rows to hold out for early
#'   stopping. `NULL` holds out 0.15; but with no `stop_iter`, none for trees or of fewer than 100
#'   rows.
#' @param stop_iter A whole number: after how many evaluations, or trees, that are no better to
#'   stop. `NULL` is 12 for a network. Trees are evaluated five at a time.
#' @param trees,tree_depth Whole numbers: the most trees, and the most splits on the way to a leaf.
#' @param mtry A whole number: how many of the predictors each tree is grown on. `NULL` takes all.
#' @param min_n A number: the least rows in a regressor's leaf. For a classifier, as in XGBoost, a
#'   row counts as `p * (1 - p)`, for its predicted probability `p`.
#' @param loss_reduction A number: what a split must take off the sum of squared errors of the
#'   standardised outcome, or off the deviance.
#' @param sample_size A number, above 0 and at most 1: the share of the rows for each tree.
#' @param hooks A hook, a list of hooks, or `NULL`.
#' @param config A [run_config()], or `NULL`.
#' @param family A [family][families], or `NULL` for the one that the outcome suggests.
#' @param distribution A string, as in [family_aft()], or `NULL`: the `dist` of `survival_reg()`.
#' @returns A trained estimator, which `parsnip::extract_fit_engine()` gives back.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' set.seed(1)
#' model <- parsnip::mlp(mode = "classification", hidden_units = 16, epochs = 200) |>
#'   parsnip::set_engine("tenterhook", batch_size = 16) |>
#'   fit(Species ~ ., data = iris)
#' predict(model, iris[c(1, 51, 101), ], type = "prob")
#'
#' # What parsnip calls.
#' glance(tenterhook_mlp(Species ~ ., iris, hidden_units = 16))
#' tidy(tenterhook_linear(mpg ~ wt + hp, mtcars, penalty = 0.1))
#' tidy(tenterhook_boost_tree(Temp ~ ., airquality, trees = 20))
#' @name parsnip_engines
#' @export
tenterhook_mlp <- function(formula, data, weights = NULL, hidden_units = 32, penalty = 0,
                           mixture = 0, dropout = 0, activation = "relu", learn_rate = 0.003,
                           epochs = NULL, batch_size = NULL, validation = NULL, stop_iter = NULL,
                           hooks = NULL, config = NULL, family = NULL) {
  task <- parsnip_task(formula, data, weights, family)
  check_number(learn_rate, above = 0)
  check_number(validation, min = 0, below = 1, allow_null = TRUE)
  check_count(stop_iter, allow_null = TRUE)
  if (!is.null(stop_iter) && isTRUE(validation == 0)) {
    abort_argument("Early stopping, with {.arg stop_iter}, needs a {.arg validation} above 0.")
  }
  as_activation(activation)
  model <- get(paste0("dnn_", task$response$task))(
    hidden_units, weight_column = task$weight_column, activation_fn = activation, dropout = dropout,
    optimizer = optimizer_adam(learn_rate, lazy = TRUE), config = config,
    regularizer = elastic_net(penalty, mixture, task), family = family
  )
  fit(
    model, task$formula, task$data, epochs = epochs, batch_size = batch_size,
    validation = validation,
    patience = stop_iter, hooks = hooks
  )
}

#' @rdname parsnip_engines
#' @export
tenterhook_linear <- function(formula, data, weights = NULL, penalty = 0, mixture = 0,
                              learn_rate = 0.05, epochs = NULL, batch_size = NULL, hooks = NULL,
                              config = NULL, family = NULL, distribution = NULL) {
  if (!is.null(distribution)) {
    if (!identical(as_family(family) %||% family_aft(), family_aft())) {
      abort_argument("Give {.arg family} or {.arg distribution}, not both.")
    }
    family <- family_aft(distribution)
  }
  task <- parsnip_task(formula, data, weights, family)
  check_number(learn_rate, above = 0)
  check_count(epochs, allow_null = TRUE)
  check_size(batch_size, allow_null = TRUE)
  make <- function(...) {
    get(paste0("linear_", task$response$task))(
      ..., weight_column = task$weight_column, config = config, family = family,
      regularizer = elastic_net(penalty, mixture, task)
    )
  }
  if (missing(learn_rate) && is.null(c(epochs, batch_size))) {
    return(fit(make(), task$formula, task$data, validation = 0, hooks = hooks))
  }
  # The penalty is the only guard against overfitting, so train to the minimum: on every row, and
  # with a rate that ends at 0.
  batch_size <- min(batch_size %||% 512, task$rows)
  epochs <- epochs %||% max(10, ceiling(3000 * batch_size / task$rows))
  rate <- learning_rate_schedule_cosine_decay(learn_rate, ceiling(epochs * task$rows / batch_size))
  fit(
    make(optimizer = optimizer_adam(rate, lazy = TRUE)), task$formula, task$data, epochs = epochs,
    batch_size = batch_size, validation = 0, hooks = hooks
  )
}

#' @rdname parsnip_engines
#' @export
tenterhook_boost_tree <- function(formula, data, weights = NULL, trees = 100, tree_depth = 6,
                                  learn_rate = 0.1, mtry = NULL, min_n = 1, loss_reduction = 0,
                                  sample_size = 1, stop_iter = NULL, validation = NULL,
                                  hooks = NULL, config = NULL, family = NULL) {
  task <- parsnip_task(formula, data, weights, family)
  check_size(trees)
  check_count(tree_depth, max = 20)
  check_number(learn_rate, above = 0, max = 1e6)
  check_count(mtry, allow_null = TRUE)
  check_number(min_n, min = 0)
  check_number(loss_reduction, min = 0)
  check_number(sample_size, above = 0, max = 1)
  check_count(stop_iter, allow_null = TRUE)
  check_number(validation, min = 0, below = 1, allow_null = TRUE)
  validation <- validation %||% if (is.null(stop_iter)) 0 else 0.15
  if (is.null(stop_iter) != (validation == 0)) {
    abort_argument("Early stopping needs both {.arg stop_iter} and a {.arg validation} above 0.")
  }
  # The engine's sums are divided by the rows.
  one_row <- task$response$curvature / ceiling(task$rows * (1 - validation))
  model <- get(paste0("boosted_trees_", task$response$task))(
    weight_column = task$weight_column, n_trees = trees, max_depth = tree_depth,
    learning_rate = learn_rate, tree_complexity = loss_reduction * one_row,
    min_node_weight = min_n * one_row * (1 - 1e-6), row_sample = sample_size,
    column_sample = min(1, mtry / task$predictors), config = config, family = family,
    l2_regularization = 1 / max(task$rows, 1), symmetric = FALSE, split_noise = 0, max_bins = NULL
  )
  patience <- if (!is.null(stop_iter)) ceiling(stop_iter / 5)
  fit(model, task$formula, task$data, validation = validation, patience = patience, hooks = hooks)
}

# Returns the `formula` and the `data` with any `weight_column`, its `rows` and `predictors`, and
# its kind of `response`.
parsnip_task <- function(formula, data, weights, family) {
  check_that(formula, is_formula(formula, lhs = TRUE), "a formula with a response", "formula")
  check_that(data, is.data.frame(data), "a data frame", "data")
  if (nrow(data) == 0) abort_data("The input has no rows.")
  codes <- formula_codes(formula, as.list(data), with_response = TRUE)
  labels <- formula_columns(formula, as.list(data), codes = codes["response"])$response[[1]]
  is_valid <- are_numbers(weights) && length(weights) == nrow(data) && all(weights >= 0) &&
    any(weights > 0)
  what <- "a number of at least 0 for each row, and not all 0,"
  check_that(weights, is_valid, what, "weights", allow_null = TRUE)
  name <- if (!is.null(weights)) make.unique(c(names(data), "(weights)"))[[ncol(data) + 1]]
  if (!is.null(weights)) data[[name]] <- weights / mean(weights)
  family <- as_family(family) %||% implied_family(labels)
  suits_regressor <- is.null(family) || family$name %in% names(response_makers("regressor"))
  task <- if (suits_regressor) task_for(labels) else "classifier"
  c(with_sparse_block(formula, data, codes$features), list(
    weight_column = name, rows = nrow(data), predictors = length(codes$features),
    response = canned_response(task, list(n_classes = 2, label_dimension = 1, family = family))
  ))
}

# parsnip passes a sparse matrix on as a data frame of sparse columns. Those that are plain terms of
# the formula become a sparse matrix again.
with_sparse_block <- function(formula, data, features) {
  is_packed <- function(code) {
    x <- if (is.symbol(code)) data[[as.character(code)]]
    sparsevctrs::is_sparse_numeric(x) && isTRUE(sparsevctrs::sparse_default(x) == 0)
  }
  packed <- if (isNamespaceLoaded("sparsevctrs")) vapply(features, is_packed, NA)
  if (!any(packed) || any(vapply(features, is_call, NA, ":"))) {
    return(list(formula = formula, data = data))
  }
  block <- sparsevctrs::coerce_to_sparse_matrix(data[vapply(features[packed], as.character, "")])
  formula[[3]] <- Reduce(function(a, b) call("+", a, b), features[!packed], as.symbol(sparse_key))
  list(formula = formula, data = replace(as.list(data), sparse_key, list(as_compressed(block))))
}

elastic_net <- function(penalty, mixture, task) {
  check_number(penalty, min = 0)
  check_number(mixture, min = 0, max = 1)
  # A regressor minimizes the whole of the mean squared error, not half.
  strength <- task$response$curvature * penalty
  if (penalty > 0) regularizer_l1_l2(strength * mixture, strength * (1 - mixture) / 2)
}
