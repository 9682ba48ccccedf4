# Tells parsnip of the engines in R/parsnip-fit.R.

# For each model: the `fit` function, its `modes`, and the function of dials that tunes each of its
# `arguments`, with a range where dials' own would mostly waste the grid.
parsnip_models <- function() {
  dial <- function(fun, ...) list(pkg = "dials", fun = fun, ...)
  both <- c("classification", "regression")
  linear <- function(mode) {
    arguments <- list(penalty = dial("penalty"), mixture = dial("mixture"))
    list(fit = "tenterhook_linear", modes = mode, arguments = arguments)
  }
  list(
    linear_reg = linear("regression"),
    logistic_reg = linear("classification"),
    multinom_reg = linear("classification"),
    mlp = list(fit = "tenterhook_mlp", modes = both, arguments = list(
      hidden_units = dial("hidden_units", range = c(2L, 64L)), penalty = dial("penalty"),
      dropout = dial("dropout", range = c(0, 0.5)), epochs = dial("epochs"),
      activation = dial("activation", values = c("relu", "elu", "gelu", "tanh")),
      learn_rate = dial("learn_rate", range = c(-3.5, -1))
    )),
    boost_tree = list(fit = "tenterhook_boost_tree", modes = both, arguments = list(
      mtry = dial("mtry"), trees = dial("trees"), min_n = dial("min_n"),
      tree_depth = dial("tree_depth"), learn_rate = dial("learn_rate", range = c(-3, -0.5)),
      loss_reduction = dial("loss_reduction"), sample_size = dial("sample_prop", range = c(0.5, 1)),
      stop_iter = dial("stop_iter")
    ))
  )
}

register_parsnip_engines <- function() {
  models <- parsnip_models()
  for (name in names(models)) {
    if ("tenterhook" %in% parsnip::get_from_env(name)$engine) next
    model <- models[[name]]
    for (mode in model$modes) register_parsnip_mode(name, mode, model$fit)
    for (arg in names(model$arguments)) {
      parsnip::set_model_arg(
        name, "tenterhook", parsnip = arg, original = arg, func = model$arguments[[arg]],
        has_submodel = FALSE
      )
    }
  }
}

register_parsnip_mode <- function(model, mode, fit) {
  parsnip::set_model_engine(model, mode, "tenterhook")
  # So that tune loads this package on its workers.
  parsnip::set_dependency(model, "tenterhook", "tenterhook", mode)
  parsnip::set_fit(model, mode, "tenterhook", list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "tenterhook", fun = fit), defaults = list()
  ))
  parsnip::set_encoding(model, mode, "tenterhook", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = FALSE
  ))
  for (type in if (mode == "regression") "numeric" else c("class", "prob")) {
    parsnip::set_pred(model, mode, "tenterhook", type, list(
      pre = NULL, post = as_parsnip_prediction, func = c(fun = "predict"),
      args = list(object = quote(object$fit), new_data = quote(new_data), type = type)
    ))
  }
}

# parsnip wants a lone column as a vector.
as_parsnip_prediction <- function(result, object) if (ncol(result) == 1) result[[1]] else result
