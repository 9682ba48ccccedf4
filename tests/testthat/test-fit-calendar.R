withr::local_seed(1)

# Three years of visits, which rise at weekends, in July and at nine o'clock in Tokyo.
visits <- withr::with_seed(1, local({
  at <- as.POSIXct("2021-01-01", "Asia/Tokyo") + round(runif(600, 0, 3 * 365 * 86400))
  data <- data.frame(at, day = as.Date(format(at)), x = rnorm(600))
  data$y <- 3 * (format(at, "%u") > "5") + 2 * (format(at, "%m") == "07") + data$x / 10
  data$z <- data$y + 4 * (format(at, "%H") == "09")
  data
}))

few_trees <- function(...) {
  boosted_trees_regressor(n_trees = 25, learning_rate = 0.3, max_depth = 3, ...)
}

fit_few <- function(formula, data = visits, ...) {
  quietly(fit(few_trees(config = seeded(), ...), formula, data, validation = 0))
}

test_that("the parts are those that format() gives, in any zone", {
  withr::local_seed(1)
  withr::local_locale(c(LC_TIME = "C"))
  withr::local_timezone("America/Lima")
  times <- .POSIXct(c(round(runif(300, -1e9, 3e9)), NA))
  for (zone in c("UTC", "Europe/London", "Asia/Kathmandu", "Pacific/Auckland")) {
    text <- function(format) format(times, format, tz = zone)
    number <- function(format) as.double(text(format))
    expect_identical(as.character(calendar_part(times, "month", zone)), text("%b"))
    expect_identical(as.character(calendar_part(times, "weekday", zone)), text("%a"))
    expect_identical(calendar_part(times, "day_of_year", zone), number("%j"))
    expect_identical(calendar_part(times, "hour", zone), factor(number("%H"), 0:23))
    expect_equal(
      calendar_part(as.POSIXlt(times, "Asia/Tokyo"), "time_of_day", zone),
      number("%H") + number("%M") / 60 + number("%S") / 3600
    )
    expect_identical(calendar_part(as.Date(text("%F")) + 0.7, "day_of_month"), number("%d"))
  }
  expect_identical(calendar_part(.Date(c(-0.5, Inf, 1e14)), "day_of_month"), c(31, NA, NA))
  expect_refused(calendar_part(times, "hour"), "`zone` must be")
  expect_refused(calendar_part(times, "hour", "Europe/Atlantis"), "`zone` must be")
  expect_refused(calendar_part(visits$day, "month", "UTC"), "`NULL` for a date")
  expect_refused(calendar_part(visits$day, "hour"), "A date has no")
  expect_refused(calendar_part(visits$day, "moon"), "`part` must be")
  expect_refused(calendar_part("2024-01-01", "month"), "dates or times")
})

test_that("trees and networks learn the calendar, and carry it into a later year", {
  is_early <- visits$day < as.Date("2023-01-01")
  network <- quietly(fit(dnn_regressor(16, config = seeded()), y ~ day + x, visits[is_early, ]))
  for (model in list(fit_few(y ~ day + x, visits[is_early, ]), network)) {
    expect_lt(evaluate(model, visits[!is_early, ])$average_loss, 0.05 * var(visits$y))
  }
})

test_that("only parts that vary and repeat are added, and only where fit() chooses", {
  keys <- function(...) feature_keys(fit_few(...))
  parts <- c("month", "day_of_year", "day_of_month", "weekday")
  expect_setequal(keys(y ~ day), c("day", paste0(parts, "(day)")))
  mondays <- data.frame(at = as.POSIXct("2024-01-01", "UTC") + 7 * 86400 * 0:30, y = 0:30)
  expect_setequal(keys(y ~ at, mondays), c("at", "day_of_month(at)"))
  expect_identical(keys(y ~ day, transform(visits, day = day[NA])), "day")
  expect_identical(keys(y ~ as.numeric(day)), "as.numeric(day)")
  expect_identical(keys(y ~ day, monotone = c(day = 1)), "day")
  expect_identical(keys(y ~ day, interactions = list("day")), "day")
  expect_identical(keys(y ~ day, feature_columns = column_numeric("day")), "day")
  formula <- y ~ day + calendar_part(day, "weekday")
  linear <- fit(linear_regressor(), formula, visits)
  expect_equal(fitted(linear), unname(fitted(lm(formula, visits))))
})

test_that("an instant has one prediction, by every route and in every zone", {
  directory <- withr::local_tempdir()
  visits$at[[3]] <- NA
  model <- fit_few(z ~ at + x, visits, model_dir = directory)
  expected <- predict(model, visits)
  expect_lt(mean((expected$.pred - visits$z)^2), 0.05)

  withr::local_timezone("America/Lima")
  moved <- transform(visits, at = .POSIXct(as.double(at)))
  expect_identical(predict(model, moved), expected)
  expect_identical(predict(model, transform(moved, at = as.double(at))), expected)
  expect_identical(predict(model, list(at = NA, x = visits$x[[3]])), expected[3, ])
  expect_identical(predict(load_estimator(directory), moved), expected)
  expect_identical(predict(unserialize(serialize(model, NULL)), moved), expected)
  expect_identical(c(predictor(model)(moved)), expected$.pred)
  expect_identical(fitted(model), expected$.pred)
  stream <- generator_of(split(moved, rep(1:3, each = 200)))
  expect_identical(predict(model, stream), expected)
  for (input in list(input_fn(moved, c(at, x)), input_fn(z ~ ., stream))) {
    expect_identical(unlist(predict(model, input)$predictions), expected$.pred)
  }
  expect_refused(predict(model, transform(visits, at = day)), "`at` is a <Date>", "bad_data")
  expect_message(export_onnx(model, file.path(directory, "m.onnx")), "hour\\(at\\).*Asia/Tokyo")
})

test_that("a time with no zone keeps that of the session in which it was fitted", {
  local <- transform(visits, at = .POSIXct(as.double(at)))
  model <- withr::with_timezone("Asia/Tokyo", fit_few(z ~ at, local))
  withr::local_timezone("UTC")
  expect_identical(predict(model, local), predict(fit_few(z ~ at), visits))
})

test_that("a computed date has parts, a spool finds the same, and a model trains on", {
  visits$text <- format(visits$day)
  computed <- fit_few(y ~ as.Date(text), visits)
  expect_lt(evaluate(computed, visits[c("text", "y")])$average_loss, 0.05)

  old <- the$most_values_in_memory
  withr::defer(the$most_values_in_memory <- old)
  the$most_values_in_memory <- 500
  stream <- csv_of(visits[order(visits$day), c("day", "y")])
  network <- quietly(fit(dnn_regressor(8), y ~ day, stream, epochs = 1, validation = visits))
  expect_setequal(feature_keys(network), feature_keys(fit_few(y ~ day)))
  before <- evaluate(network, visits)$average_loss
  train(network, input_fn(y ~ day, visits, num_epochs = 30))
  expect_lt(evaluate(network, visits)$average_loss, before / 2)
})
