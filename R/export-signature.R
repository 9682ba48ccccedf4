# A SavedModel's signatures, and `tf$estimator$export`, which chooses their inputs and outputs.

tf_export_members <- function() {
  list(
    ClassificationOutput = tf_classification_output,
    PredictOutput = tf_predict_output,
    RegressionOutput = function(value) {
      new_export_output("regress", list(outputs = as_float_tensor(value)))
    },
    ServingInputReceiver = tf_serving_input_receiver,
    build_parsing_serving_input_receiver_fn = tf_parsing_receiver_fn,
    build_raw_serving_input_receiver_fn = tf_raw_receiver_fn
  )
}

new_export_output <- function(method, tensors) {
  new_settings("export_output", method = method, tensors = tensors)
}

tf_predict_output <- function(outputs) {
  check_given(outputs)
  if (is_tensor(outputs)) outputs <- list(output = outputs)
  check_named_list(outputs)
  new_export_output("predict", as_tensor_list(outputs))
}

tf_classification_output <- function(scores = NULL, classes = NULL) {
  check_tensor(scores, allow_null = TRUE)
  is_text <- is_tensor(classes) && dtype_of(classes) == "string"
  check_that(classes, is_text, "a tensor of strings", "classes", allow_null = TRUE)
  if (is.null(scores %||% classes)) abort_argument("Give {.arg scores} or {.arg classes}.")
  new_export_output("classify", drop_null(list(classes = classes, scores = scores)))
}

check_export_outputs <- function(export_outputs) {
  check_named_list(export_outputs, allow_null = TRUE)
  are_outputs <- all(vapply(export_outputs, inherits, NA, "tenterhook_export_output"))
  check_that(
    export_outputs, are_outputs, "a named list of outputs from `tf$estimator$export`",
    "export_outputs"
  )
  if (length(export_outputs) > 1 && !"serving_default" %in% names(export_outputs)) {
    abort_argument("One of several {.arg export_outputs} must be called {.val serving_default}.")
  }
}

# A receiver either `parses` examples with the features of those names, or has an `example` of raw
# inputs and the `input_names` under which a caller gives each.
tf_parsing_receiver_fn <- function(feature_spec, default_batch_size = NULL) {
  check_named_list(feature_spec)
  is_valid <- all(vapply(feature_spec, inherits, NA, "tenterhook_example_feature"))
  check_that(
    feature_spec, is_valid, "the result of `make_parse_example_spec()` or its kin", "feature_spec"
  )
  note_no_effect(default_batch_size)
  function() new_settings("receiver", parses = feature_spec)
}

tf_raw_receiver_fn <- function(features, default_batch_size = NULL) {
  note_no_effect(default_batch_size)
  # The placeholders are usually made in the call, and need a graph.
  receiver <- with_graph(the$graph %||% new_graph(), tf_serving_input_receiver(features, features))
  function() receiver
}

tf_serving_input_receiver <- function(features, receiver_tensors) {
  as_named <- function(x, name, arg) {
    check_given(x, arg)
    if (is_tensor(x)) x <- stats::setNames(list(x), name)
    check_named_list(x, arg = arg)
    as_tensor_list(x, arg)
  }
  features <- as_named(features, "feature", "features")
  received <- as_named(receiver_tensors, "input", "receiver_tensors")
  places <- match(vapply(features, serial_of, 0), vapply(received, serial_of, 0))
  if (anyNA(places) || anyDuplicated(places)) {
    abort_as("unavailable", c(
      "Each of the {.arg features} must be a different one of the {.arg receiver_tensors}.",
      i = "Transform the inputs in the model function, which is exported."
    ))
  }
  example <- Map(function(x, name) {
    check_that(x, rank_of(x) > 0 && !anyNA(dim(x)[-1]), "rows of a known shape", name)
    value <- switch(dtype_of(x), string = "0", bool = FALSE, int32 = , int64 = 0L, 0)
    if (rank_of(x) == 1) value else array(value, c(1, dim(x)[-1]))
  }, features, names(features))
  new_settings(
    "receiver", example = example, dtypes = vapply(features, dtype_of, ""),
    input_names = stats::setNames(names(received)[places], names(features))
  )
}

# Returns the plan of an export, with the field `parses_examples` if a receiver has chosen that.
plan_saved_model <- function(object, given) {
  if (is.function(given) && length(formals(given)) == 0) {
    make <- given
    # A function that makes placeholders needs a graph, and one that gives a batch needs eager mode.
    retry <- function(error) {
      if (isTRUE(error$needs_graph)) with_graph(new_graph(), make()) else stop(error)
    }
    made <- tryCatch(with_current_graph(NULL, make()), tenterhook_invalid_argument = retry)
    if (inherits(made, "tenterhook_receiver")) return(plan_for_receiver(object, made))
    given <- function() made
  }
  plan_export(object, export_example(given, object, "serving_input_receiver_fn"), TRUE)
}

plan_for_receiver <- function(object, receiver) {
  example <- receiver[["example"]]
  plan <- plan_export(object, if (!is.null(example)) new_input(example), TRUE)
  plan$parses_examples <- is.null(example)
  absent <- setdiff(names(plan$inputs), names(example %||% receiver$parses))
  if (length(absent) > 0) {
    abort_as("not_found", "The model reads {.var {absent}}, which the receiver does not give.")
  }
  for (name in names(plan$inputs)) {
    own <- plan$inputs[[name]]$dtype
    declared <- if (is.null(example)) receiver$parses[[name]]$dtype else receiver$dtypes[[name]]
    if ((own == "string") != (declared == "string")) {
      abort_argument("The receiver gives {.var {name}} as {declared}, but the model takes {own}.")
    }
    plan$inputs[[name]]$dtype <- declared
    plan$inputs[[name]]$name <- receiver[["input_names"]][[name]] %||% name
  }
  plan
}

# Returns the signatures for the engine, whose `keys` are positions among the plan's `predictions`.
# Those end with the tensors of any `export_outputs`. The method "" lets the response choose.
saved_model_signatures <- function(plan) {
  outputs <- lapply(plan[["export_outputs"]], `[[`, "tensors")
  positions <- stats::setNames(seq_along(plan$predictions), names(plan$predictions))
  owners <- rep(seq_along(outputs), lengths(outputs))
  owners <- c(integer(length(positions) - length(owners)), owners)
  signature <- function(method, owner, parses) {
    list(method = method, keys = positions[owners == owner], parses_examples = parses)
  }
  parses <- plan[["parses_examples"]]
  chosen <- Map(function(output, owner) {
    signature(output$method, owner, output$method != "predict" || isTRUE(parses))
  }, plan[["export_outputs"]], seq_along(outputs))
  standard <- if (length(chosen) > 0) {
    chosen[[1]]
  } else if (!is.null(plan$response) && !isFALSE(parses)) {
    signature("", 0, TRUE)
  } else {
    signature("predict", 0, isTRUE(parses))
  }
  all <- c(chosen, list(predict = signature("predict", 0, FALSE), serving_default = standard))
  all <- all[!duplicated(names(all))]
  Map(function(each, name) c(each, name = name), all, names(all))
}
