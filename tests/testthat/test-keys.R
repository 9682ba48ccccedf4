test_that("the key tables have TensorFlow's names and values", {
  expect_identical(
    unlist(task_type()),
    c(CHIEF = "chief", EVALUATOR = "evaluator", MASTER = "master", PS = "ps", WORKER = "worker")
  )
  expect_named(prediction_keys(), c(
    "ALL_CLASSES", "ALL_CLASS_IDS", "CLASSES", "CLASS_IDS", "LOGISTIC", "LOGITS", "PREDICTIONS",
    "PROBABILITIES", "TOP_K"
  ))
  expect_identical(prediction_keys()$CLASS_IDS, "class_ids")
  expect_length(metric_keys(), 24)
  expect_length(grep("%", unlist(metric_keys())), 13)
  expect_identical(
    sprintf(metric_keys()$PRECISION_AT_THRESHOLD, 0.5), "precision/positive_threshold_0.5"
  )
  expect_identical(graph_keys()$GLOBAL_VARIABLES, "variables")
})

test_that("the metric keys name what evaluate() gives", {
  model <- trained_cars_model()
  keys <- unlist(metric_keys()[c("LOSS_MEAN", "LABEL_MEAN", "LOSS", "PREDICTION_MEAN")])
  expect_named(evaluate(model, cars_input()), c(unname(keys), "global_step"))
})

test_that("key tables print, and refuse an unknown key", {
  expect_output(print(task_type()), "Available task types: CHIEF, EVALUATOR, MASTER, PS, WORKER")
  expect_refused(metric_keys()$AUC_ROC, "`metric_keys()$AUC_ROC`", "not_found")
})
