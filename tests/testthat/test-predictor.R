test_that("a predictor takes plain numbers straight to the engine, and only those", {
  model <- trained_cars_model()
  score <- predictor(model)
  row <- scaled_cars[1, c("wt", "hp")]
  expected <- score(row)
  reader <- environment(score)$prepared$plain_reader
  for (x in list(row, rev(as.list(row)), as.matrix(rev(row)), unname(as.matrix(row)))) {
    expect_identical(cpp_predictor_run(reader, x), expected)
  }
  expect_refused(score(c(wt = 1, hp = 2)), "`x` must be a data frame")
  expect_refused(score(list()), "no columns", "not_found")
  expect_refused(score(cbind(wt = 1, qsec = 2)), "no column `hp`", "not_found")
  expect_refused(score(list(wt = 1:3, hp = 2)), "`hp` has 1 row", "bad_data")
  expect_refused(score(list(wt = factor(1), hp = 2)), "`wt` holds labels", "bad_data")
  expect_warning(expect_true(is.na(score(list(wt = NA, hp = 2)))), "`wt`")
})
