event_file <- "events.out.tfevents.1700000000.example"

test_that("TensorFlow 1's scalars are read, and its histograms passed over", {
  events <- read_events(extdata("events"))
  expect_named(events, c("run", "step", "wall_time", "tag", "value"))
  expect_identical(events$run, rep(".", 8))
  expect_identical(events$tag, rep(c("loss", "layer/fraction_of_zero_values"), 4))
  loss <- events[events$tag == "loss", ]
  expect_identical(loss$step, c(1, 72, 143, 214))
  expect_identical(as.double(loss$wall_time), 1700000000 + c(0.25, 0.375, 0.5, 0.625))
  expect_equal(loss$value, c(2.4892204, 3.572462, 3.190281, 1.7042072), tolerance = 1e-7)
})

test_that("TensorFlow 2's scalars are read, with their folder as the run", {
  events <- read_events(test_path("fixtures", "events"))
  expect_identical(events$run, rep("eval", 3))
  expect_identical(events$tag, rep("pr\u00e9cision", 3))
  expect_identical(events$step, c(0, 5, 2^40))
  expect_identical(events$value, c(0, 0.25, -3))
})

test_that("a file that is cut short gives its whole records", {
  directory <- copy_of_extdata("events")
  all <- read_events(directory)
  # The four summaries' records end at these offsets.
  ends <- c(601, 1253, 1762, 2527)
  for (size in c(2570, 2527, 2526, 1765, 1253, 700, 600, 5, 0)) {
    truncate_file(file.path(directory, event_file), size)
    expect_identical(read_events(directory), all[seq_len(2 * sum(ends <= size)), ])
  }
})

test_that("a wrong checksum names the file and the record", {
  path <- file.path(copy_of_extdata("events"), event_file)
  bytes <- readBin(path, "raw", file.size(path))
  writeBin(replace(bytes, 700, !bytes[700]), path)
  problem <- "example` is damaged: the checksum of record 4"
  expect_refused(read_events(dirname(path)), problem, "data_loss")
})

test_that("a directory with no events has no rows, and a missing one is an error", {
  empty <- withr::local_tempdir()
  expect_identical(read_events(empty), read_events(extdata("events"))[0, ])
  expect_error(read_events(file.path(empty, "absent")), "absent", class = "tenterhook_not_found")
})
