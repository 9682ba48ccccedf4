images <- input_fn(
  list(x = random_array(4, 6, 6, 1), y = c(0, 1, 0, 1)), features = "x", response = "y"
)

# Only the last layer is given to the optimizer if `tunes_head`.
image_model <- function(tunes_head = FALSE, ...) {
  estimator(function(features, labels, mode) {
    pooled <- features$x |>
      layer_conv_2d(2, 3, name = "stem", trainable = FALSE) |>
      layer_batch_normalization(name = "norm") |>
      layer_max_pooling_2d(2, name = "pool") |>
      layer_reshape(c(4, 2), name = "cells")
    attended <- layer_multi_head_attention(pooled, pooled, num_heads = 1, key_dim = 2, name = "mix")
    fitted <- layer_dense(op_mean(attended, 2), 1, name = "head")
    loss <- loss_mean_squared_error(labels, fitted)
    variables <- trainable_variables()
    if (tunes_head) variables <- variables[startsWith(names(variables), "head/")]
    estimator_spec(mode, loss = loss, train_op = minimize(optimizer_adam(), loss, variables))
  }, ...)
}

test_that("summary() lists each layer once, in order, with its output and its frozen mark", {
  model <- trained(image_model(), images)
  expect_identical(as.list(summary(model)$layers[-2]), list(
    layer = c("stem", "norm", "pool", "cells", "mix", "head"),
    parameters = c(20, 8, 0, 0, 24, 3),
    output = c("(NA, 4, 4, 2)", "(NA, 4, 4, 2)", "(NA, 2, 2, 2)", "(NA, 4, 2)", "(NA, 4, 2)",
               "(NA, 1)"),
    frozen = c(TRUE, FALSE, NA, NA, FALSE, FALSE)
  ))
  expect_snapshot(summary(model))
  expect_identical(summary(unserialize(serialize(model, NULL)))$layers, summary(model)$layers)
  expect_identical(
    summary(trained(image_model(TRUE), images))$layers$frozen, c(TRUE, FALSE, NA, NA, TRUE, FALSE)
  )
})

test_that("a model that was opened from its directory has the same parameters", {
  model <- trained(image_model(), images)
  opened <- quietly(summary(image_model(model_dir = model_dir(model))))
  expect_identical(opened$parameters, 55)
  expect_identical(opened$layers$parameters[opened$layers$layer == "norm"], 8)
  expect_true(all(is.na(opened$layers$frozen)))
})
