skip_if_not_installed("survival")
data <- family_data(600)
unseen <- family_data(600, seed = 2)
cases <- family_cases()

test_that("a family is taken in any of glm()'s forms, and a wrong one is refused", {
  for (family in list(poisson, poisson(), "poisson")) {
    expect_output(print(linear_regressor(family = family)), "Family: poisson")
  }
  expect_refused(linear_regressor(family = Gamma()), "inverse link")
  expect_refused(linear_regressor(family = inverse.gaussian()), "inverse.gaussian")
  expect_refused(linear_regressor(family = 1), "`family` must be a family")
  expect_refused(linear_regressor(family = family_ordinal()), "for a classifier")
  expect_refused(dnn_classifier(4, family = poisson()), "for a regressor")
  expect_refused(
    linear_regressor(family = poisson(), label_dimension = 2), "`label_dimension` of 1"
  )
  expect_refused(family_quantile(c(0.5, 1)), "`levels`")
  expect_refused(family_tweedie(0.5), "`power`")
  expect_refused(family_aft("gamma"), "`distribution`")
  expect_refused(family_custom(function(x) x), "`loss`")
  expect_output(
    print(family_quantile(c(0.9, 0.1))), "<family: quantile (levels 0.1, 0.9)>", fixed = TRUE
  )
})

test_that("a response outside its family's range is refused by column and row", {
  refuses <- function(case, column, value, message = paste0("has ", value, " in row 7")) {
    data[[column]][[7]] <- value
    expect_refused(
      fit(case_model(case, "dnn"), case_formula(case), data = data), message, "bad_data"
    )
    model <- case_model(case, "linear", feature_columns = column_numeric("a"))
    expect_refused(
      train(model, input_fn(case_formula(case, "a"), data = data)), message, "bad_data"
    )
  }
  refuses(cases$poisson, "count", -1, "`count` has -1 in row 7")
  refuses(cases$gamma, "amount", 0)
  refuses(cases$negative_binomial, "count", -2)
  refuses(cases$binomial, "failures", -3)
  refuses(replace(cases$binomial, "response", "share"), "share", 1.5)
  refuses(cases$weibull, "time", 0)
  refuses(cases$multi_label, "other", 2)
  refuses(cases$cox, "time", NA, "infinite values in 1 row, first in row 7")
  expect_refused(solve_for(time ~ a, data, family_cox()), "Surv(time, status)", "bad_data")
})

test_that("every family learns in every kind of model, and its loss is the solver's", {
  data <- family_data(3000)
  unseen <- family_data(3000, seed = 2)
  for (name in names(cases)) {
    case <- cases[[name]]
    loss_of <- function(model, rows = unseen) evaluate(model, rows)$average_loss
    exact <- quietly(fit(case_model(case, "linear"), case_formula(case), data = data))
    if (name != "quantile") {
      own <- utils::tail(training_history(exact)$losses$mean_losses, 1)
      expect_equal(own, loss_of(exact, data), tolerance = 1e-6, label = name)
    }
    null <- quietly(fit(case_model(case, "linear"), case_formula(case, "w"), data = data))
    for (kind in c("dnn", "boosted_trees")) {
      model <- case_model(case, kind, config = seeded())
      model <- quietly(fit(model, case_formula(case), data = data))
      share <- (loss_of(null) - loss_of(model)) / (loss_of(null) - loss_of(exact))
      expect_gt(share, if (kind == "dnn") 0.8 else 0.4, label = paste(name, kind))
      expect_identical(predict(unserialize(serialize(model, NULL)), unseen), predict(model, unseen))
    }
  }
})

test_that("an offset shifts the linear predictor of every family and kind of model", {
  for (case in cases) {
    for (kind in c("linear", "dnn", "boosted_trees")) {
      model <- case_model(case, kind, config = seeded())
      formula <- case_formula(case, "a + offset(b)")
      model <- quietly(fit(model, formula, data = data, epochs = if (kind != "linear") 12))
      link <- function(b) unlist(predict(model, data.frame(a = 45, b = b), type = "link"))
      expect_equal(unname(link(1.5) - link(0.5)), rep(1, length(link(0))), tolerance = 1e-4)
    }
  }
  expect_refused(
    fit(linear_classifier(), grade ~ a + offset(b), data = data), "more than two classes"
  )
})

test_that("trees and networks learn the rate behind an exposure", {
  set.seed(1)
  claims <- data.frame(x = rep(0:1, 2000), years = rep(c(0.1, 5), 2000) * runif(4000, 0.5, 1.5))
  claims$n <- rpois(4000, claims$years * ifelse(claims$x == 1, 0.5, 3))
  for (model in list(
    boosted_trees_regressor(family = poisson()), dnn_regressor(4, family = poisson())
  )) {
    model <- quietly(fit(model, n ~ x + offset(log(years)), data = claims))
    expect_equal(predict(model, data.frame(x = 0:1, years = 1))$.pred, c(3, 0.5), tolerance = 0.1)
  }
})

test_that("a network predicts the observed total", {
  cases$gaussian <- replace(cases$gamma, "family", list(NULL))
  for (case in cases[c("gaussian", "poisson", "gamma", "tweedie", "negative_binomial")]) {
    model <- quietly(
      fit(case_model(case, "dnn"), case_formula(case), data = data, weights = w, epochs = 3)
    )
    expect_equal(sum(data$w * fitted(model)), sum(data$w * data[[case$response]]), tolerance = 1e-4)
  }
})

test_that("metrics are those of R's own functions", {
  data$w[1:5] <- 0
  score <- function(case) {
    model <- case_model(case, "dnn", weight_column = "w", config = seeded())
    model <- quietly(fit(model, case_formula(case), data = data, epochs = 3))
    list(metrics = evaluate(model, data), predicted = unname(as.matrix(predict(model, data))))
  }
  own <- score(cases$poisson)
  deviances <- poisson()$dev.resids(data$count, own$predicted, data$w)
  expect_close(own$metrics$deviance, sum(deviances) / sum(data$w))
  own <- score(cases$quantile)
  errors <- data$y - own$predicted
  pinball <- errors * (rep(c(0.2, 0.5, 0.9), each = 600) - (errors < 0))
  expect_close(own$metrics$pinball_loss, weighted.mean(rowMeans(pinball), data$w))
  expect_false(any(apply(own$predicted, 1, is.unsorted)))
  own <- score(cases$cox)
  kept <- cbind(data, link = log(own$predicted))[data$w > 0, ]
  reference <- survival::coxph(survival::Surv(time, status) ~ offset(link), kept, weights = w)
  ranks <- survival::concordance(
    survival::Surv(time, status) ~ link, kept, weights = w, reverse = TRUE
  )
  expect_close(own$metrics$concordance, ranks$concordance)
  total <- sum(kept$w)
  shift <- sum(kept$w * kept$status) * log(total / nrow(kept))
  expect_close(own$metrics$average_loss, (-reference$loglik - shift) / total)
})

test_that("a batch of all the rows has Cox's whole loss", {
  input <- input_fn(survival::Surv(time, status) ~ b + w, data = data, batch_size = 600)
  model <- trained(linear_regressor(column_numeric("b"), weight_column = "w"), input)
  metrics <- evaluate(model, input)
  expect_close(metrics$loss, metrics$average_loss * sum(data$w))
  expect_length(predict(model, data, type = "time")$.pred_time, 600)
})

test_that("train() resumes every family exactly, from its directory", {
  for (case in cases) {
    for (kind in c("dnn", "boosted_trees")) {
      make <- function(...) {
        case_model(case, kind, feature_columns = column_numeric("b"), config = seeded(), ...)
      }
      size <- if (kind == "dnn") 50 else 600
      input <- input_fn(
        case_formula(case, "b + offset(a / 100)"), data = data, batch_size = size, num_epochs = 15
      )
      whole <- trained(make(), input)
      directory <- withr::local_tempdir()
      failing <- at_step(8, function(context) stop("Halt."))
      expect_error(train(make(model_dir = directory), input, hooks = failing), "Halt")
      resumed <- trained(make(model_dir = directory), input)
      expect_identical(predict(resumed, unseen), predict(whole, unseen))
      expect_identical(
        quietly(predict(make(model_dir = directory), unseen)), predict(whole, unseen)
      )
    }
  }
  other <- boosted_trees_regressor(column_numeric("b"), model_dir = directory)
  expect_refused(predict(other, unseen), "another family", "checkpoint_mismatch")
})

test_that("every family trains on replicas and on a stream's batches", {
  for (name in names(cases)) {
    case <- cases[[name]]
    run <- function(kind, rows = data, ...) {
      model <- case_model(
        case, kind, feature_columns = column_numeric("b"),
        config = run_config(tf_random_seed = 1, ...)
      )
      size <- if (...length() > 0) 50 else 100
      input <- input_fn(
        case_formula(case, "b"), data = rows, batch_size = size, num_epochs = 4, shuffle = FALSE
      )
      predict(trained(model, input), unseen, type = "link")
    }
    mirrored <- run("dnn", train_distribute = mirrored_strategy(c("cpu", "cpu")))
    if (name != "cox") expect_equal(mirrored, run("dnn"), tolerance = 1e-3, label = name)
    if (name != "ordinal") {
      expect_equal(run("boosted_trees", csv_of(data)), run("boosted_trees"), tolerance = 1e-4)
    }
  }
})

test_that("every family gives both exports", {
  for (case in cases) {
    for (kind in c("linear", "boosted_trees")) {
      model <- quietly(
        fit(
          case_model(case, kind), case_formula(case), data = data, epochs = if (kind != "linear") 6
        )
      )
      place <- withr::local_tempdir()
      expect_true(file.exists(quietly(export_onnx(model, file.path(place, "model.onnx")))))
      expect_true(
        file.exists(file.path(quietly(export_savedmodel(model, place)), "saved_model.pb"))
      )
    }
  }
})

test_that("a custom loss is checked, and trees follow one with no curvature", {
  custom <- function(loss) boosted_trees_regressor(family = family_custom(loss), config = seeded())
  expect_refused(fit(custom(function(y, f) mean((y - f)^2)), y ~ a, data = data), "for each row")
  expect_refused(fit(custom(function(y, f) 1), y ~ a, data = data), "must return a tensor")
  expect_refused(fit(custom(function(y, f) y^2), y ~ a, data = data), "no gradient")
  error <- function(model) {
    mean(
      abs(
        predict(quietly(fit(model, amount ~ a + b + g, data = data)), unseen)[[1]] - unseen$amount
      )
    )
  }
  median <- boosted_trees_regressor(family = family_quantile(), config = seeded())
  expect_equal(error(custom(function(y, f) abs(y - f))), error(median), tolerance = 0.03)
})

test_that("a status of 1 and 2 keeps its meaning in rows that have no event", {
  model <- solve_for(survival::Surv(time, status + 1) ~ a, data, family_aft())
  same <- solve_for(survival::Surv(time, status) ~ a, data, family_aft())
  censored <- data[data$status == 0, ]
  expect_equal(evaluate(model, censored), evaluate(same, censored))
  expect_identical(evaluate(model, censored)$concordance, NA_real_)
})

test_that("the gamma function and its derivatives are R's", {
  x <- c(1e-8, 0.3, 1, 2, 7.5, 1e3, 1e12, -0.4, -12.25)
  tensor <- variable(x, dtype = "float64")
  expect_equal(as.double(lgamma(tensor)), lgamma(x), tolerance = 1e-13)
  expect_equal(as.double(digamma(tensor)) / digamma(x), rep(1, 9), tolerance = 1e-12)
  expect_equal(as.double(gradients(sum(op_digamma(tensor)), tensor)[[1]]) / trigamma(x), rep(1, 9))
  expect_identical(as.double(op_lgamma(c(0, -2, Inf))), rep(Inf, 3))
})
