skip_if_not_installed("arrow")
skip_if_not_installed("dplyr")
withr::local_seed(1)

# Writes a partition for each `kind`, in row groups that do not line up with the chunks.
arrow_of <- function(data, format = "parquet", frame = parent.frame()) {
  directory <- withr::local_tempdir(.local_envir = frame)
  arrow::write_dataset(data, directory, format, partitioning = "kind", max_rows_per_group = 3001)
  arrow::open_dataset(directory, format = format)
}

test_that("an Arrow dataset goes wherever a table does, with its rows in order", {
  for (format in c("parquet", "feather")) {
    stream <- arrow_of(shoppers, format)
    table <- as.data.frame(arrow::Scanner$create(stream)$ToTable())
    expect_identical(nrow(table), nrow(shoppers))
    model <- quietly(fit(linear_regressor(), spend ~ age + kind, stream))
    expect_equal(predict(model, stream)$.pred, unname(fitted(lm(spend ~ age + kind, table))))
    expect_equal(evaluate(model, stream), evaluate(model, table))
    input <- input_fn(stream, features = age, shuffle = FALSE, batch_size = 5000)
    expect_close(unlist(values_in(input, "age")), table$age)
  }
  weights <- lapply(list(stream, table), function(data) {
    input <- input_fn(spend ~ age, data, shuffle = FALSE)
    get_weights(trained(linear_regressor(column_numeric("age")), input, steps = 100))
  })
  expect_identical(weights[[1]], weights[[2]])
  trees <- fit(boosted_trees_regressor(n_trees = 2), spend ~ age, table, validation = stream)
  expect_identical(feature_contributions(trees, stream), feature_contributions(trees, table))
  expect_refused(train(trees, stream), "Wrap the data")
  expect_refused(feature_importances(trees, stream), "must be in memory")
})

test_that("a column keeps its kind and its gaps", {
  data <- data.frame(
    level = factor(c("b", NA, "a"), c("b", "a")), day = as.Date("2024-01-01") + c(1, NA, 3),
    at = as.POSIXct("2024-01-01", "Asia/Tokyo") + c(NA, 2, 3), flag = c(TRUE, NA, FALSE),
    text = c(NA, "caf\u00e9", "007"), count = c(1L, 2L, NA)
  )
  path <- withr::local_tempfile(fileext = ".parquet")
  arrow::write_parquet(data, path)
  expect_equal(as.data.frame(from_arrow(arrow::open_dataset(path))), data)
  expect_equal(as.data.frame(from_arrow(arrow::arrow_table(data))), data)
})

test_that("a query streams if each scan gives the same rows, and is refused otherwise", {
  stream <- arrow_of(shoppers)
  late <- dplyr::mutate(dplyr::filter(stream, kind == "c"), double = 2 * age)
  model <- fit(linear_regressor(), double ~ age, late)
  expect_equal(nobs(model), 1000)
  expect_equal(unname(coef(model)), c(0, 2))
  expect_identical(nrow(predict(model, dplyr::filter(stream, age > 100))), 0L)
  others <- list(
    dplyr::arrange(stream, age), dplyr::count(stream, age), arrow::as_record_batch_reader(shoppers)
  )
  for (other in others) expect_refused(predict(model, other), "`new_data` must be an Arrow dataset")
  expect_refused(predict(model, dplyr::select(stream, town)), "no column `age`", "not_found")
  writeLines("damaged", stream$files[[2]])
  expect_refused(predict(model, stream), "Can't read the Arrow data", "io")
})

test_that("a run on Arrow data resumes exactly", {
  input <- input_fn(spend ~ age, arrow_of(shoppers), shuffle_buffer = 1000)
  make <- function(...) linear_regressor(column_numeric("age"), config = seeded(), ...)
  directory <- withr::local_tempdir()
  crash <- at_step(120, function(context) stop("crash"))
  expect_error(train(make(model_dir = directory), input, hooks = crash), "crash")
  resumed <- quietly(trained(make(model_dir = directory), input))
  expect_identical(get_weights(resumed), get_weights(trained(make(), input)))
})
