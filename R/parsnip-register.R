# Tells parsnip of the engines in R/parsnip-fit.R.

# For each model: the `fit` function; its `modes`, of which an older parsnip may lack some; any
# `family` that it implies; and the function of dials that tunes each of its `arguments` and
# `engine_arguments`, with a range where dials' own would mostly waste the grid.
parsnip_models <- function() {
  dial <- function(fun, ...) list(pkg = "dials", fun = fun, ...)
  all_modes <- c("classification", "regression", "quantile regression", "censored regression")
  penalties <- list(penalty = dial("penalty"), mixture = dial("mixture"))
  batch_size <- dial("batch_size", range = c(4L, 9L))
  validation <- dial("validation_set_prop", range = c(0.1, 0.3))
  linear <- function(modes, family = NULL, arguments = penalties) {
    engine_arguments <- c(penalties[!names(penalties) %in% names(arguments)], list(
      learn_rate = dial("learn_rate", range = c(-2.5, -0.5)), epochs = dial("epochs"),
      batch_size = batch_size
    ))
    list(
      fit = "tenterhook_linear", modes = modes, family = family, arguments = arguments,
      engine_arguments = engine_arguments
    )
  }
  list(
    linear_reg = linear(c("regression", "quantile regression")),
    logistic_reg = linear("classification"),
    multinom_reg = linear("classification"),
    poisson_reg = linear("regression", "poisson"),
    proportional_hazards = linear("censored regression"),
    survival_reg = linear("censored regression", quote(tenterhook::family_aft()), list(
      dist = dial("surv_dist", values = c("weibull", "exponential", "lognormal", "loglogistic"))
    )),
    mlp = list(fit = "tenterhook_mlp", modes = all_modes, arguments = list(
      hidden_units = dial("hidden_units", range = c(2L, 64L)), penalty = dial("penalty"),
      dropout = dial("dropout", range = c(0, 0.5)), epochs = dial("epochs"),
      activation = dial("activation", values = c("relu", "elu", "gelu", "tanh")),
      learn_rate = dial("learn_rate", range = c(-3.5, -1))
    ), engine_arguments = list(
      mixture = dial("mixture"), batch_size = batch_size, validation = validation,
      stop_iter = dial("stop_iter")
    )),
    boost_tree = list(fit = "tenterhook_boost_tree", modes = all_modes, arguments = list(
      mtry = dial("mtry"), trees = dial("trees"), min_n = dial("min_n"),
      tree_depth = dial("tree_depth"), learn_rate = dial("learn_rate", range = c(-3, -0.5)),
      loss_reduction = dial("loss_reduction"), sample_size = dial("sample_prop", range = c(0.5, 1)),
      stop_iter = dial("stop_iter")
    ), engine_arguments = list(validation = validation))
  )
}

register_parsnip_engines <- function() {
  models <- parsnip_models()
  for (name in intersect(names(models), parsnip::get_from_env("models"))) {
    if ("tenterhook" %in% parsnip::get_from_env(name)$engine) next
    model <- models[[name]]
    modes <- intersect(model$modes, parsnip::get_from_env(paste0(name, "_modes")))
    for (mode in modes) register_parsnip_mode(name, mode, model)
    for (arg in names(model$arguments)) {
      parsnip::set_model_arg(
        name, "tenterhook", parsnip = arg, original = if (arg == "dist") "distribution" else arg,
        func = model$arguments[[arg]], has_submodel = arg == "trees"
      )
    }
    # parsnip removes each `original` name from set_engine(), so these get one that is not in use.
    for (arg in names(model$engine_arguments)) {
      parsnip::set_model_arg(
        name, "tenterhook", parsnip = arg, original = paste0("engine_", arg),
        func = model$engine_arguments[[arg]], has_submodel = FALSE
      )
    }
  }
}

register_parsnip_mode <- function(name, mode, model) {
  parsnip::set_model_engine(name, mode, "tenterhook")
  # So that tune loads this package on its workers.
  parsnip::set_dependency(name, "tenterhook", "tenterhook", mode)
  is_quantile <- mode == "quantile regression"
  family <- if (is_quantile) quote(tenterhook::family_quantile(quantile_levels)) else model$family
  parsnip::set_fit(name, mode, "tenterhook", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "tenterhook", fun = model$fit), defaults = drop_null(list(family = family))
  ))
  # A workflow's formula can cross factors only if it makes their indicators itself. That costs a
  # linear model nothing, but would take from the others their own ways with categories.
  is_linear <- model$fit == "tenterhook_linear"
  parsnip::set_encoding(name, mode, "tenterhook", list(
    predictor_indicators = if (is_linear) "traditional" else "none", compute_intercept = is_linear,
    remove_intercept = is_linear, allow_sparse_x = TRUE
  ))
  types <- switch(mode,
    classification = c(class = "class", prob = "prob"),
    regression = c(numeric = "numeric", pred_int = "pred_int"),
    "quantile regression" = c(quantile = "numeric"),
    c(time = "time", survival = "survival", linear_pred = "link")
  )
  for (type in names(types)) {
    post <- switch(type,
      quantile = as_parsnip_quantiles, linear_pred = as_parsnip_link,
      survival = NULL, as_parsnip_prediction
    )
    args <- list(object = quote(object$fit), new_data = quote(new_data), type = types[[type]])
    if (type == "survival") args$eval_time <- quote(eval_time)
    if (type == "pred_int") args$level <- quote(level)
    parsnip::set_pred(name, mode, "tenterhook", type, list(
      pre = NULL, post = post, func = c(fun = "predict"), args = args
    ))
  }
}

# parsnip wants a lone column as a vector.
as_parsnip_prediction <- function(result, object) if (ncol(result) == 1) result[[1]] else result

as_parsnip_quantiles <- function(result, object) {
  levels <- state_of(object$fit)$model$response$family$settings$levels
  tibble::tibble(.pred_quantile = hardhat::quantile_pred(unname(as.matrix(result)), levels))
}

# In tidymodels, a larger linear predictor always means a longer time.
as_parsnip_link <- function(result, object) {
  result[[1]] * state_of(object$fit)$model$response$link_direction
}
