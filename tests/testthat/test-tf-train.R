test_that("optimizers follow TensorFlow 1's trajectories", {
  reference <- read_reference()
  cases <- Filter(function(case) case$api == "v1", reference$trajectories)
  expect_gt(length(cases), 10)
  for (case in cases) {
    name <- paste0(sub("SGD", "GradientDescent", case$name), "Optimizer")
    optimizer <- do.call(tf$train[[name]], case$arguments)
    got <- descend(optimizer, reference$initial, reference[[case$gradients]])
    expect_close(got$path, lapply(case$variable, two_columns), 2e-5, info = name)
  }
  expect_identical(tf$train$AdadeltaOptimizer()$settings[1:2], list(rho = 0.95, epsilon = 1e-8))
})

test_that("an optimizer is plain data, which canned estimators take", {
  optimizer <- tf$train$AdamOptimizer(0.2)
  expect_false(any(rapply(unclass(optimizer), is.function)))
  expect_identical(as_optimizer(optimizer), as_optimizer("Adam", 0.2))
  expect_identical(
    linear_coefficients(trained_cars_model(optimizer)),
    linear_coefficients(trained_cars_model("Adam"))
  )
  expect_refused(optimizer$get_slot, "no `get_slot`", "not_found")
  expect_refused(tf$train$AdagradOptimizer(), "`learning_rate` must be given")
  expect_refused(tf$train$AdamOptimizer(beta1 = 1), "`beta1`")
  expect_refused(tf$train$RMSPropOptimizer(0.1, decay = 2), "`decay`")
})

test_that("$minimize() moves the variables named, and a counter of the script's own", {
  graph <- new_graph()
  step <- with_graph(graph, {
    count <- tf$Variable(0L, FALSE, name = "global_step")
    a <- tf$Variable(c(1, 2))
    b <- tf$Variable(1)
    optimizer <- tf$train$GradientDescentOptimizer(0.25)
    expect_refused(optimizer$minimize(a, global_step = 1), "`global_step`")
    expect_refused(optimizer$minimize(a, grad_loss = 1), "`grad_loss`", "unavailable")
    optimizer$minimize(a^2 * b, count, list(a))
  })
  expect_equal(new_session(graph)$run(list(a, b, count, step))[1:3], list(c(0.5, 1), 1, 1))

  w <- tf$Variable(1)
  tf$train$GradientDescentOptimizer(0.25)$minimize(w^2, tf$train$get_global_step())
  expect_identical(as.double(w), 0.5)
})

test_that("decays follow the global step", {
  graph <- new_graph()
  rates <- with_graph(graph, {
    step <- tf$train$get_or_create_global_step()
    expect_refused(tf$train$exponential_decay(0.1, variable(0), 10, 0.5), "`global_step`")
    expect_refused(tf$train$cosine_decay(-1, step, 10), "`learning_rate`")
    lapply(list(
      tf$train$exponential_decay(0.1, step, 10L, 0.5, staircase = TRUE),
      tf$train$natural_exp_decay(0.1, step, 10L, 0.5),
      tf$train$inverse_time_decay(0.1, step, 10L, 0.5),
      tf$train$polynomial_decay(0.1, step, 20L),
      tf$train$cosine_decay(0.1, step, 45L),
      tf$train$cosine_decay_restarts(0.1, step, 10L),
      tf$train$piecewise_constant(step, list(5L, 15L), list(0.3, 0.2, 0.1))
    ), function(rate) rate * 10)
  })
  session <- new_session(graph)
  session$assign(tf$train$get_global_step(graph), 15)
  expect_close(
    unlist(session$run(rates)),
    c(0.5, exp(-0.75), 1 / 1.75, 0.25075, 0.75, (1 + cos(pi / 4)) / 2, 2)
  )
})

test_that("a schedule made outside any graph serves a canned estimator", {
  rate <- tf$train$exponential_decay(0.1, tf$train$get_global_step(), 1, 0.5)
  rates <- recorder("learning_rate")
  train(cars_model(tf$train$GradientDescentOptimizer(rate)), cars_input(), hooks = rates$hook)
  expect_close(unlist(rates$results()), 0.1 / 2^(0:3))
})

test_that("optimize_loss() takes an optimizer in each form, clips and decays", {
  stepped <- function(...) {
    compute({
      w <- variable(c(3, 4))
      list(w, tf$contrib$layers$optimize_loss(sum(w^2) / 2, global_step(), ...))
    })[[1]]
  }
  sgd <- tf$train$GradientDescentOptimizer
  expect_close(stepped(0.1, "SGD"), c(2.7, 3.6))
  expect_close(stepped(0.1, "Momentum"), c(2.7, 3.6))
  expect_close(stepped(0.1, "Adagrad"), 3:4 - 0.1 * 3:4 / sqrt(0.1 + (3:4)^2))
  expect_close(stepped(0.1, sgd), c(2.7, 3.6))
  expect_close(stepped(NULL, sgd(0.1)), c(2.7, 3.6))
  expect_close(stepped(NULL, function() sgd(0.1)), c(2.7, 3.6))
  expect_close(stepped(1, "SGD", clip_gradients = 1L), c(2.4, 3.2))
  expect_close(stepped(1, "SGD", learning_rate_decay_fn = function(r, s) r / (s + 2)), c(1.5, 2))
  the$said_once <- character()
  expect_message(stepped(5, sgd(0.1)), "`learning_rate` has no effect")
  expect_refused(stepped(0.1, "sgd"), "`optimizer`")
  expect_refused(stepped(NULL, "SGD"), "`learning_rate`")
  expect_refused(stepped(0.1, "SGD", summaries = "gradients"), "`summaries`", "unavailable")
  expect_refused(stepped(0.1, "SGD", 0.5), "`gradient_noise_scale`", "unavailable")
})

test_that("contrib's framework has the global step", {
  in_graph({
    expect_identical(tensor_name(tf$contrib$framework$get_or_create_global_step()), "global_step")
    expect_identical(tensor_name(tf$contrib$framework$get_global_step()), "global_step")
  })
})
