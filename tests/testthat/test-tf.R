tf_member <- function(path) Reduce(`[[`, strsplit(path, ".", fixed = TRUE)[[1]], tf)

# Runs a call of the fixture, and describes each result as the fixture does.
replay_call <- function(call) {
  arguments <- lapply(c(call$args, call$kwargs), function(value) {
    if (is.null(names(value))) value else value$array %||% tf_member(value$tf)
  })
  is_metric <- startsWith(call$name, "metrics.")
  graph <- new_graph()
  made <- with_graph(graph, do.call(tf_member(call$name), arguments))
  session <- new_session(graph)
  if (is_metric) session$run(made$update)
  lapply(as_tensor_list(if (is_metric) made$value else made), function(x) {
    list(dtype = dtype_of(x), shape = dim(x), values = c(array_reshape(session$run(x), -1)))
  })
}

test_that("members give TensorFlow's values, shapes and dtypes", {
  skip_if_not_installed("jsonlite")
  calls <- jsonlite::read_json(test_path("fixtures", "tf-calls.json"))
  expect_gt(length(calls), 200)
  for (call in calls) {
    got <- replay_call(call)
    expect_length(got, length(call$results))
    for (i in seq_along(got)) {
      want <- call$results[[i]]
      expect_close(as.double(got[[i]]$values), unlist(want$values), 2e-5, info = call$name)
      expect_identical(got[[i]]$shape, as.integer(want$shape), info = call$name)
      # Metrics keep their totals in float64, and TensorFlow divides integers in it.
      if (grepl("^metrics|truediv", call$name)) next
      expect_identical(got[[i]]$dtype, want$dtype, info = call$name)
    }
  }
})

test_that("an unknown name is an error that offers the nearest", {
  expect_refused(
    tf$layers$separable_conv2d, "`tf$layers$separable_conv2d` does not exist in tenterhook",
    "not_found"
  )
  expect_refused(tf$reduce_men, "The nearest names are `reduce_mean`, `reduce_min`", "not_found")
  expect_refused(tf$contrib$layers$fully, "`tf$contrib$layers$fully`", "not_found")
  expect_refused(tf$compat$v2, "The nearest name is `v1`", "not_found")
  expect_refused(tf$nn[["{relu}"]], "`tf$nn${relu}`", "not_found")
  expect_refused(tf$GraphKeys$losses, "are `LOSSES`", "not_found")
  expect_refused(tf$compat$v1$Session, "Use `new_session()`", "not_found")
})

test_that("the table holds itself, the keys, and no name twice", {
  expect_true(identical(tf$compat$v1, tf))
  expect_identical(tf$estimator$ModeKeys$PREDICT, "infer")
  expect_identical(c(tf$GraphKeys), c(graph_keys()))
  expect_identical(anyDuplicated(names(tf)), 0L)
  expect_output(print(tf$layers), "Available names: average_pooling1d")
})

test_that("errors use TensorFlow's names for the arguments", {
  x <- constant(matrix(1:6 / 2, 2))
  expect_refused(tf$add(x, "a"), "`y` must be a tensor")
  expect_refused(tf$add(x), "`y` must be given")
  expect_refused(tf$nn$relu(NULL), "`features`")
  expect_refused(tf$reduce_sum(x, 2), "`axis` must be axes of a tensor with 2 dimension(s)")
  expect_refused(tf$reduce_sum(x, 0, reduction_indices = 0), "`axis` or `reduction_indices`")
  expect_refused(tf$argmax(x, c(0, 1)), "`axis` must be an axis")
  expect_refused(tf$argmax(x, output_type = tf$float32), "`output_type`")
  expect_refused(tf$concat(list(x, x)), "`axis` must be given")
  expect_refused(tf$concat(list(x, "a"), 0), "`values[[2]]`")
  expect_refused(tf$transpose(x, c(1, 2)), "`perm`")
  expect_refused(tf$reshape(x, x), "`shape` must be dimensions")
  expect_refused(tf$reshape(x, sum), "`shape`")
  expect_refused(tf$slice(x, 0, c(1, 1)), "`begin`")
  expect_refused(tf$split(x, 2, 1), "`num_or_size_splits`")
  expect_refused(tf$unstack(x, num = 3), "`num`")
  expect_refused(tf$one_hot(0, 0), "`depth`")
  expect_refused(tf$one_hot(0, 2, on_value = 1:2), "`on_value`")
  expect_refused(tf$matmul(x, 1:3), "`b` must be a matrix")
  expect_refused(tf$where(x > 0), "`x` and `y`")
  expect_refused(tf$constant(1:4, shape = c(2, 3)), "`shape` (2, 3)")
  expect_refused(tf$constant(1, shape = 2, verify_shape = TRUE), "`shape` (2)")
  expect_refused(tf$constant(list(1, 2:3)), "`value` must be values, or lists")
  expect_refused(tf$nn$bias_add(x, 1:2), "`bias`")
  expect_refused(tf$gather(x, 0, batch_dims = 1), "`batch_dims`", "unavailable")
})

test_that("a tuning argument says once that it has no effect", {
  the$said_once <- character()
  expect_message(tf$matmul(diag(2), diag(2), a_is_sparse = TRUE), "`a_is_sparse`")
  expect_silent(tf$matmul(diag(2), diag(2), a_is_sparse = TRUE))
  expect_message(tf$compat$v1$disable_v2_behavior(), "nothing to disable")
})

test_that("a result can be fetched by its name, and an unknown batch is measured as it runs", {
  feed <- list(x = matrix(1:6, 3))
  got <- compute(feed_dict = feed, {
    x <- tf$placeholder(tf$float32, shape(NULL, 2), name = "x")
    tf$reduce_sum(x, 0L, name = "sums")
    list("sums:0", tf$shape(x), tf$size(x), tf$gather(c(5, 6), tf$argmax(x, 1L)))
  })
  expect_equal(got, list(c(6, 15), c(3, 2), 6, c(6, 6, 6)))
  expect_identical(as.character(tf$constant(list("a", "b"))), c("a", "b"))
})

test_that("random tensors and initializers have TensorFlow's defaults", {
  drawn <- function(initializer) {
    compute(tf$get_variable("w", c(200, 50), initializer = initializer))
  }
  expect_equal(range(drawn(tf$random_uniform_initializer())), c(0, 1), tolerance = 0.01)
  expect_equal(sd(drawn(tf$random_normal_initializer())), 1, tolerance = 0.05)
  expect_equal(max(drawn(tf$truncated_normal_initializer(stddev = 0.5))), 1, tolerance = 0.02)
  expect_equal(sd(drawn(tf$variance_scaling_initializer())) * sqrt(200), 1, tolerance = 0.05)
  expect_equal(max(drawn(NULL)) / sqrt(6 / 250), 1, tolerance = 0.01)
  normal_xavier <- tf$contrib$layers$xavier_initializer(uniform = FALSE)
  expect_equal(max(drawn(normal_xavier)) / sqrt(1.3 / 125), 2, tolerance = 0.02)
  expect_identical(range(drawn(tf$ones_initializer)), c(1, 1))
  expect_identical(range(drawn(tf$initializers$constant(0.5))), c(0.5, 0.5))
  expect_equal(mean(compute(tf$random$normal(list(5000L), 3))), 3, tolerance = 0.05)
  expect_setequal(compute(tf$random_uniform(500, -1, 2, tf$int32)), -1:1)
  expect_refused(tf$random_uniform(2, dtype = tf$int32), "`maxval`")
})

test_that("variables are named, collected and assigned", {
  graph <- new_graph()
  step <- with_graph(graph, {
    count <- tf$Variable(0L, name = "count")
    w <- tf$get_variable("net/w", initializer = rbind(1:2 / 2))
    tf$Variable(1, FALSE, name = "frozen")
    tf$add_to_collection("mine", w)
    expect_identical(names(tf$trainable_variables()), "net/w")
    expect_identical(names(tf$global_variables("c|fr")), c("count", "frozen"))
    expect_length(tf$get_collection("mine", "net"), 1)
    expect_length(tf$get_collection("mine", "w"), 0)
    expect_refused(tf$get_collection("mine", "("), "`scope`")
    expect_refused(tf$get_variable("net/w", 1), "`name` is taken")
    expect_refused(tf$get_variable("v"), "`shape`")
    expect_refused(tf$Variable(1, constraint = 1), "`constraint`")
    tf$group(tf$assign_add(count, 2L), tf$assign(w, rbind(3:4)), name = "step")
  })
  session <- new_session(graph)
  session$run("step")
  expect_equal(session$run(list("count", "net/w")), list(2, rbind(c(3, 4))))
})
