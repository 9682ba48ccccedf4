test_that("the metric keys name what evaluate() gives", {
  model <- trained_cars_model()
  keys <- unlist(metric_keys()[c("LOSS_MEAN", "LABEL_MEAN", "LOSS", "PREDICTION_MEAN")])
  expect_named(evaluate(model, cars_input()), c(unname(keys), "global_step"))
})

test_that("key tables print, and refuse an unknown key", {
  expect_output(print(task_type()), "Available task types: CHIEF, EVALUATOR, MASTER, PS, WORKER")
  expect_refused(metric_keys()$AUC_ROC, "`metric_keys()$AUC_ROC`", "not_found")
})
