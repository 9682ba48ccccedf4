test_that("a generator's frames are joined, whatever their sizes and order of columns", {
  frames <- list(
    data.frame(x = 1:2, kind = NA), data.frame(x = integer(), kind = character()),
    list(kind = "a", x = 2.5, extra = 1), data.frame(x = NA, kind = factor("b"))
  )
  expected <- data.frame(x = c(1, 2, 2.5, NA), kind = c(NA, NA, "a", "b"))
  expect_identical(as.data.frame(generator_of(frames)), expected)
  images <- array(1:24, c(4, 2, 3))
  halves <- lapply(list(1:2, 3:4), function(rows) list(image = images[rows, , ]))
  expect_identical(as.data.frame(generator_of(halves))$image, images)
})

test_that("a generator that misbehaves is refused", {
  first <- data.frame(x = 1)
  expect_refused(generator_dataset(function() first), "must return a function")
  expect_refused(generator_of(list()), "gave no data frame", "bad_data")
  expect_refused(generator_of(list(first, 5)), "must give a data frame", "bad_data")
  expect_refused(generator_of(list(first, data.frame(y = 1))), "From row 2", "not_found")
  expect_refused(
    generator_of(list(first, data.frame(x = "a"))), "holds labels from row 2", "bad_data"
  )
  expect_refused(
    generator_dataset(function() function() first[0, , drop = FALSE]), "NULL", "bad_data"
  )
})

test_that("strings in a later frame join the levels of a factor", {
  frames <- list(data.frame(g = factor("b")), data.frame(g = c("a", "b")))
  expect_identical(as.data.frame(generator_of(frames))$g, factor(c("b", "a", "b"), c("b", "a")))
})

test_that("an endless generator trains for some steps, and its own error reaches the user", {
  left <- Inf
  endless <- generator_dataset(function() {
    function() {
      left <<- left - 1
      if (left < 0) stop(errorCondition("dry", class = "own_error"))
      shoppers[1:5000, ]
    }
  })
  model <- linear_regressor(column_numeric("age"))
  input <- input_fn(spend ~ age, data = endless, batch_size = 1000)
  expect_identical(train(model, input, steps = 30)$steps_run, 30)
  left <- 2
  expect_error(train(model, input), class = "own_error")
  expect_identical(steps_of(model), 40)
})

local_database <- function(frame = parent.frame()) {
  skip_if_not_installed("RSQLite")
  connection <- DBI::dbConnect(RSQLite::SQLite())
  withr::defer(if (DBI::dbIsValid(connection)) DBI::dbDisconnect(connection), frame)
  DBI::dbWriteTable(connection, "shoppers", shoppers)
  connection
}

test_that("a query trains as its table does, also beside another on its connection", {
  connection <- local_database()
  run <- function(training, testing) {
    model <- shopper_model(config = seeded())
    history <- quietly(train_and_evaluate(
      model, train_spec(input_fn(kind ~ ., data = training, batch_size = 500, shuffle = FALSE)),
      eval_spec(input_fn(kind ~ ., data = testing, shuffle = FALSE), every_n_steps = 15)
    ))
    list(variable_value(model), history$evaluations)
  }
  query <- function(rest) query_dataset(connection, paste("SELECT * FROM shoppers", rest))
  expect_no_warning(streamed <- run(query("ORDER BY rowid"), query("LIMIT 300")))
  expect_identical(streamed, run(shoppers, shoppers[1:300, ]))

  quietly(train(shopper_model(), input_fn(kind ~ ., data = query("")), steps = 1))
  expect_no_warning(DBI::dbGetQuery(connection, "SELECT 1"))
})

test_that("a query says what is wrong with it", {
  connection <- local_database()
  expect_refused(query_dataset(connection, "SELECT * FROM nowhere"), "no such table", "io")
  expect_refused(query_dataset("shop.db", "SELECT 1"), "connection")
  empty <- query_dataset(connection, "SELECT age, spend FROM shoppers WHERE 0")
  expect_named(as.data.frame(empty), c("age", "spend"))
  DBI::dbDisconnect(connection)
  expect_refused(head(empty), "has been closed", "unavailable")
})

test_that("a computed column may start with any number of NULLs", {
  connection <- local_database()
  dataset <- query_dataset(connection, "
    SELECT spend, CASE WHEN rowid > 12000 THEN town END AS town, NULL AS nothing_there,
      CASE WHEN rowid > 1000 THEN age END AS age
    FROM shoppers ORDER BY rowid")
  expected <- data.frame(
    spend = shoppers$spend, town = replace(shoppers$town, 1:12000, NA), nothing_there = NA,
    age = replace(shoppers$age, 1:1000, NA)
  )
  expect_identical(as.data.frame(dataset), expected)
  weights <- function(data) {
    model <- linear_regressor(config = seeded(), feature_columns(
      column_categorical_with_vocabulary_list("town"), column_numeric("age", default_value = 0)
    ))
    variable_value(trained(model, input_fn(spend ~ town + age, data = data, shuffle = FALSE)))
  }
  expect_identical(quietly(weights(dataset)), weights(expected))
})

test_that("an Arrow stream that another statement cuts short loses no row", {
  for (total in c(0, 7, 8)) {
    for (ending in c("none", "silent", "error")) {
      chunks <- 0
      send <- function(connection, statement) list2env(list(taken = 0))
      fetch <- function(result, size, prototype) {
        chunks <<- chunks + 1
        if (chunks == 2 && ending == "error") stop("The stream was invalidated.")
        if (chunks == 2 && ending == "silent") return(prototype)
        rows <- result$taken + seq_len(min(size, total - result$taken))
        result$taken <- result$taken + length(rows)
        data.frame(x = rows)
      }
      stubs <- list(
        open_query = function(query, ...) query$result <- send(), fetch_arrow_chunk = fetch
      )
      read <- `environment<-`(fetch_arrow_rows, list2env(stubs, parent = baseenv()))
      query <- list2env(list(rows_taken = 0))
      values <- numeric()
      while (nrow(frame <- read(query, "", 3, data.frame(x = numeric()))) > 0) {
        values <- c(values, frame$x)
        query$rows_taken <- length(values)
      }
      expect_equal(values, seq_len(total))
    }
  }
})

test_that("a DuckDB query gives what dbGetQuery() gives", {
  skip_if_not_installed("duckdb")
  skip_if_not_installed("bit64")
  connection <- DBI::dbConnect(duckdb::duckdb(), bigint = "integer64")
  withr::defer(DBI::dbDisconnect(connection, shutdown = TRUE))
  statement <- "
    SELECT 9007199254740993 + i AS id, (i / 4)::DECIMAL(10, 2) AS price, 'w' || i AS word,
      DATE '2024-01-01' + i::INTEGER AS day, 'b'::ENUM('b', 'a') AS kind, i % 2 = 0 AS flag
    FROM range(25000) AS numbers(i) ORDER BY i;"
  expect_identical(
    as.data.frame(query_dataset(connection, statement)), DBI::dbGetQuery(connection, statement)
  )
})

test_that("integer64 stays exact beside the other numbers of its column", {
  skip_if_not_installed("bit64")
  long <- list(id = bit64::as.integer64("9007199254740993"))
  read <- function(...) as.data.frame(generator_of(list(...)))$id
  ids <- read(list(id = 1L), long, list(id = 3e9), list(id = NA))
  expect_identical(as.character(ids), c("1", "9007199254740993", "3000000000", NA))
  expect_identical(read(list(id = bit64::as.integer64(3e9)), list(id = 0.5)), c(3e9, 0.5))
  expect_refused(read(long, list(id = 0.5)), "`id`", "bad_data")
})
