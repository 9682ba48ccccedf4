towns <- data.frame(
  town = c("Z\u00fcrich", "Le Mans; Sarthe", "a, \"b\"", NA), size = c(1.5, -20.25, NA, 3000),
  is_old = c(TRUE, FALSE, NA, TRUE), day = as.Date(c("2024-02-29", NA, "1969-12-31", "2000-01-01"))
)
town_lines <- c(
  "town,size,is_old,day", "Z\u00fcrich,1.5,TRUE,2024-02-29", "Le Mans; Sarthe,-20.25,FALSE,",
  "\"a, \"\"b\"\"\",,,1969-12-31", ",3000,TRUE,2000-01-01"
)

encoded <- function(lines, to, mark = NULL, end = "\n") {
  c(as.raw(mark), iconv(paste0(lines, end, collapse = ""), "UTF-8", to, toRaw = TRUE)[[1]])
}

test_that("a file reads the same however it was saved", {
  variants <- list(
    clean = town_lines,
    bom = encoded(town_lines, "UTF-8", c(0xef, 0xbb, 0xbf)),
    crlf = encoded(town_lines, "UTF-8", end = "\r\n"),
    cr = encoded(town_lines, "UTF-8", end = "\r"),
    latin1 = encoded(town_lines, "latin1"),
    utf16le = encoded(town_lines, "UTF-16LE", c(0xff, 0xfe), "\r\n"),
    utf16be = encoded(town_lines, "UTF-16BE", c(0xfe, 0xff)),
    unmarked_utf16 = encoded(town_lines, "UTF-16LE"),
    title = c("Towns of 2024", "", town_lines),
    padded_title = c("Towns of 2024,,,", ",,,", town_lines, ",,,"),
    blank_rows = c("", town_lines[1:2], "", "  ", town_lines[3:5], "", ""),
    empty_columns = paste0(town_lines, ",,"),
    hint = c("sep=,", town_lines),
    padded = c(
      " town , size , is_old , day", "Z\u00fcrich , 1.5 ,TRUE , 2024-02-29",
      " Le Mans; Sarthe, -20.25, false, NA", " \"a, \"\"b\"\"\" , NA , , 1969-12-31",
      "NA,3e3,True,2000-01-01"
    ),
    semicolons = c(
      "town;size;is_old;day", "Z\u00fcrich;1,5;TRUE;2024-02-29",
      "\"Le Mans; Sarthe\";-20,25;FALSE;",
      "\"a, \"\"b\"\"\";;;1969-12-31", ";3.000,00;TRUE;2000-01-01"
    ),
    tabs = c(
      "town\tsize\tis_old\tday", "Z\u00fcrich\t1.5\tTRUE\t2024-02-29",
      "Le Mans; Sarthe\t-20.25\tFALSE\t", "a, \"b\"\t\t\t1969-12-31", "\t3000\tTRUE\t2000-01-01"
    )
  )
  for (name in names(variants)) {
    expect_identical(quietly(read_text(variants[[name]])), towns, label = name)
  }
})

test_that("what R's writers write reads back", {
  skip_if_not_installed("data.table")
  data <- cbind(
    towns, note = c("two\nlines", " padded ", "NA?", "x"), tiny = c(1e-20, Inf, -Inf, 0)
  )
  data$time <- as.POSIXct("2024-03-01 12:30:05", "UTC") + 0:3 * 4000
  data$town[[1]] <- "Zurich"
  path <- withr::local_tempfile()
  writers <- list(
    function() write.csv(data, path), function() write.csv(data, path, row.names = FALSE, na = ""),
    function() write.csv2(data, path), function() write.csv(data, gzfile(path)),
    function() write.table(data, path, sep = "\t", qmethod = "double"),
    function() data.table::fwrite(data, path, quote = TRUE),
    function() data.table::fwrite(data, path, quote = TRUE, sep = ";", dec = ",", bom = TRUE)
  )
  for (write in writers) {
    write()
    expect_identical(as.data.frame(csv_dataset(path)), data, label = deparse1(body(write)))
  }
  data.table::fwrite(data[-5], path)
  expect_identical(as.data.frame(csv_dataset(path)), data[-5])
})

test_that("random tables survive write.csv() and write.csv2()", {
  withr::local_seed(1)
  path <- withr::local_tempfile()
  marks <- c(letters[1:3], ",", ";", "\"", "\n", " ", "\t", "|")
  word <- function() paste(sample(marks, 4), collapse = "")
  for (round in 1:60) {
    rows <- sample(6, 1)
    columns <- replicate(sample(4, 1), simplify = FALSE, switch(sample(3, 1),
      round(rnorm(rows, sd = 100), 2), replicate(rows, paste0("w", word())), runif(rows) > 0.5
    ))
    data <- list2DF(setNames(columns, paste0("c", seq_along(columns))))
    (if (round %% 2 == 0) write.csv else write.csv2)(data, path, row.names = round %% 3 == 0)
    expect_equal(as.data.frame(csv_dataset(path)), data, tolerance = 1e-14, label = round)
  }
})

test_that("each file of a pattern has its own order of columns and its own dialect", {
  folder <- withr::local_tempdir()
  writeLines(c("x,y", "1.5,a"), file.path(folder, "part-1.csv"))
  writeLines(c("y;z;x", "b;0;2,5"), file.path(folder, "part-2.csv"))
  file.create(file.path(folder, "part-3.csv"))
  expected <- data.frame(x = c(1.5, 2.5), y = c("a", "b"))
  expect_identical(as.data.frame(csv_dataset(file.path(folder, "part-*"))), expected)

  writeLines(c("xx,y", "1,a"), file.path(folder, "part-4.csv"))
  expect_refused(csv_dataset(file.path(folder, "*")), "part-4.csv` has no column `x`", "not_found")
  expect_refused(csv_dataset(file.path(folder, "none*")), "There is no file", "not_found")
  expect_refused(csv_dataset(folder), "is a directory")
})

test_that("an ambiguous file names the argument that settles it", {
  lines <- c("x;y", "1.234;1", "5.678;2")
  expect_refused(read_text(lines), "decimal_mark", "bad_data")
  expect_identical(read_text(lines, decimal_mark = ".")$x, c(1.234, 5.678))
  expect_identical(read_text(lines, decimal_mark = ",")$x, c(1234, 5678))

  lines <- c("1,2", "3,4")
  expect_refused(read_text(lines), "col_names", "bad_data")
  expect_named(read_text(lines, col_names = TRUE), c("1", "2"))
  expect_identical(read_text(lines, col_names = FALSE), data.frame(X1 = c(1, 3), X2 = c(2, 4)))
  expect_identical(read_text(lines, col_names = c("a", "b"), skip = 1), data.frame(a = 3, b = 4))
})

test_that("the arguments decide types, missing values and the delimiter", {
  lines <- c("id:n:big", "007:-9:12345678901234567890", "010:3:1")
  data <- read_text(
    lines, delimiter = ":", na = "-9", col_types = c(id = "character", n = "integer")
  )
  expect_identical(
    data, data.frame(id = c("007", "010"), n = c(NA, 3L), big = c("12345678901234567890", "1"))
  )
  expect_refused(
    read_text(lines, delimiter = ":", col_types = c(idd = "character")), "idd", "not_found"
  )
  expect_refused(read_text(lines, delimiter = ":", col_types = c(id = "text")), "col_types")
  expect_refused(read_text(lines, col_types = "character"), "col_types")
  expect_refused(read_text(lines, delimiter = "::"), "delimiter")
  expect_refused(read_text(lines, col_names = c("a", "a")), "col_names")
  expect_refused(read_text(lines, na = NA), "`na`")
  expect_refused(csv_dataset(1), "files")
})

test_that("a fault names its file and line, however far in", {
  good <- c("x,y", rep("1,2", 15000))
  expect_refused(read_text(c(good, "1,2,3")), "Line 15002 of", "bad_data")
  expect_refused(read_text(c(good, "1")), "has 1 cell, but the table has 2", "bad_data")
  expect_refused(read_text(c(good, "1,2x")), "has `2x` in the column `y`", "bad_data")
  expect_refused(read_text(c(good, "1,\"2")), "never closed", "bad_data")
  expect_refused(read_text(c("x,y", "1,2", "3,oops", "5,6")), "Line 3 of", "bad_data")
  expect_refused(
    read_text(c(good, paste0("1,", strrep("9", 2^20 + 1)))), "too long", "resource_exhausted"
  )
  expect_refused(read_text(strrep("a,", 100001)), "too long", "resource_exhausted")
  expect_refused(read_text(charToRaw("PK\3\4 and so on")), "workbook", "bad_data")
  expect_refused(read_text(raw()), "has no columns", "bad_data")

  path <- withr::local_tempfile()
  write.csv(shoppers, gzfile(path))
  truncate_file(path, file.size(path) - 100)
  expect_refused(as.data.frame(csv_dataset(path)), basename(path), "data_loss")
})

test_that("a table between a title and a note is not taken for one column", {
  for (delimiter in c(",", ";", "\t", "|")) {
    rows <- paste(c("town", "Ulm", "Pau"), c("size", 1, 2), sep = delimiter)
    for (frame in list(c("Towns", "From the census"), c("```csv", "```"))) {
      expect_refused(read_text(c(frame[1], rows, frame[2])), "Line 5 of", "bad_data")
    }
  }
  streets <- c("Main Street, 5", "High Street, 7", "Unknown")
  expect_identical(read_text(c("street", streets)), data.frame(street = streets))
})

test_that("a dataset prints its columns, and head() reads only what it needs", {
  dataset <- csv_dataset(file_of(c(town_lines, rep(town_lines[[2]], 3000), "bad")))
  expect_identical(head(dataset, 4), towns)
  expect_identical(head(dataset, 0), towns[0, ])
  expect_snapshot(dataset, transform = function(x) sub("files: .*", "files: <path>", x))
  expect_identical(nrow(read_text("x,y")), 0L)
})

test_that("dates and times in ISO 8601's forms are read, and a wrong one is named", {
  times <- c(
    "2024-02-29 23:30:00", "2024-02-29T23:30:00Z", "2024-03-01T01:30:00+02:00", "2024/02/29 23:30",
    "2024-02-29 18:00:00-0530", "2024-02-29 23:30:00.25"
  )
  expected <- as.POSIXct("2024-02-29 23:30:00", "UTC") + c(0, 0, 0, 0, 0, 0.25)
  expect_identical(read_text(c("when,y", paste0(times, ",1")))$when, expected)
  days <- c("day,y", "2024-02-29,1", "1969-12-31,2", ",3")
  expect_identical(read_text(days)$day, as.Date(c("2024-02-29", "1969-12-31", NA)))
  expect_refused(read_text(c(days, "2023-02-29,4")), '"2023-02-29" in line 5', "bad_data")
})

test_that("codes with leading zeros stay text, and numbers of a fixed width stay numbers", {
  codes <- data.frame(code = c("01067", "20095", NA, "1067"), y = c(1, 2, 3, 4))
  expect_identical(as.data.frame(csv_of(codes)), codes)
  expect_identical(read_text(c("code,y", "01067,1", "20095,2", ",3", "1067,4")), codes)
  expect_identical(read_text(c("code", rep("007", 25000)))$code, rep("007", 25000))
  expect_output(print(csv_of(codes)), "code <character>")
  expect_identical(
    read_text(c("a,b,c", "007.50,-05,0", "012.25,03,10")),
    data.frame(a = c(7.5, 12.25), b = c(-5, 3), c = c(0, 10))
  )
  expect_identical(read_text(c("a", "007", "1"), col_types = c(a = "numeric"))$a, c(7, 1))
})

test_that("quoted text that only resembles numbers stays text", {
  texts <- list(
    c("1,2", "3,4"), c("1,2", "3"), c("1,2", "1,234"), c("(1)", "(2)"), c("(1)", "2"),
    c("+4930123456", "+4940654321"), c("+34 612 345 678", "+34 698 765 432"),
    c("612 345 678", "698 765 432"), c("192.168.100.200", "192.168.100.201"), c("1.1", "1.10"),
    c("12E3", "7E21"), c("001.1", "250.2"), c("-9007199254740993", "5")
  )
  for (text in texts) {
    for (other in list(c(1, 2), c(1.5, 2.25), c("a", "b"))) {
      data <- data.frame(other, text)
      expect_identical(as.data.frame(csv_of(data)), data, label = toString(c(text, other)))
    }
  }
  expect_identical(read_text(c("x,y", '"1,2",1', '"1,20",2'))$x, c("1,2", "1,20"))
  expect_identical(read_text(c('"x";"y"', '"1,2";1,5', '"3,4";2'))$x, c("1,2", "3,4"))
})

test_that("signed and formatted numbers stay numbers, in quotes or not", {
  data <- data.frame(
    signed = c("+1.5", "-2"), grouped = c("1,234.50", "7"), owed = c("(5)", "1,000.25"),
    plain = c("1", "22"), pair = c("1,2", "3,4"), y = 1:2
  )
  expect_identical(as.data.frame(csv_of(data)), data.frame(
    signed = c(1.5, -2), grouped = c(1234.5, 7), owed = c(-5, 1000.25), plain = c(1, 22),
    pair = data$pair, y = c(1, 2)
  ))
  expect_identical(read_text(c("x,y", "(5),+12345678", "6,+2"))$x, c(-5, 6))
  expect_identical(read_text(c('"x";"y"', '"1,5";"2"', '"2,50";"3"'))$x, c(1.5, 2.5))

  lines <- c('"x","y"', '"1,5",1', '"2,25",2')
  expect_identical(read_text(lines, decimal_mark = ",")$x, c(1.5, 2.25))
  expect_message(data <- read_text(lines, col_types = c(x = "numeric")), "decimal_mark")
  expect_identical(data$x, c(1.5, 2.25))
  expect_message(data <- read_text(c("x,y", lines[-1])), "decimal_mark")
  expect_identical(data$x, c(1.5, 2.25))
})

test_that("a later cell that a guessed type would change names `col_types`", {
  first <- c("id,y", rep("1,2", 3000))
  for (cell in c("01067", "9007199254740993", "-9007199254740993", '"(1)"', '"+4930123456"')) {
    lines <- c(first, paste0(cell, ",2"))
    expect_refused(read_text(lines), "Line 3002 of", "bad_data")
    expect_refused(read_text(lines), "col_types", "bad_data")
    text <- read_text(lines, col_types = c(id = "character"))$id
    expect_identical(text[[3001]], gsub('"', "", cell))
    expect_type(read_text(lines, col_types = c(id = "numeric"))$id, "double")
  }
  expect_refused(read_text(c("id,y", rep(",2", 3000), "007,2")), "col_types", "bad_data")
  later <- read_text(c(first, "0.5,0", "9007199254740992,0", "00,0"), na = "00")$id[3001:3003]
  expect_identical(later, c(0.5, 2^53, NA))
})

test_that("a header may start with a hash, and a comment is still passed over", {
  expected <- data.frame(id = c("a1", "b2"), town = c("Leeds", "York"))
  rows <- c("a1,Leeds", "b2,York")
  for (top in list("#id,town", "# id,town", c("# Towns", "#id,town"), c("# Ids, towns", "id,town"),
                   c("#Towns,", "id,town"), c("#made,2024-01-31", "id,town"))) {
    expect_identical(read_text(c(top, rows)), expected, label = top[[1]])
  }
})

test_that("`encoding` decodes a file, and Latin-1 is mentioned once", {
  omsk <- "\u041e\u043c\u0441\u043a"
  words <- list(
    CP1251 = omsk, "UTF-32" = omsk, "UTF-8" = omsk, SHIFT_JIS = "\u8868\u30dd",
    "ISO-2022-JP" = "\u6771\u4eac", CP1255 = "\u05d0\u05d1"
  )
  for (encoding in intersect(names(words), toupper(iconvlist()))) {
    word <- words[[encoding]]
    text <- paste(c(paste0("y|", word), rep(paste0("1|", word), 60000)), collapse = "\n")
    data <- expect_silent(read_text(encoded(text, encoding, end = ""), encoding = encoding))
    expect_identical(data[[word]], rep(word, 60000), label = encoding)
  }
  expect_refused(read_text("x\n1", encoding = "no such"), "encoding")
  expect_refused(read_text("x\n1", encoding = 1), "encoding")
  late <- encoded(c("town,y", rep("Ulm,1", 15000), "Z\u00fcrich,2", "K\u00f6ln,3"), "latin1")
  expect_refused(read_text(late, encoding = "UTF-8"), "Line 15002 of", "bad_data")

  dataset <- expect_silent(csv_dataset(file_of(late)))
  expect_message(data <- as.data.frame(dataset), "encoding")
  expect_identical(data$town[15001:15002], c("Z\u00fcrich", "K\u00f6ln"))
  expect_silent(as.data.frame(dataset))
  expect_message(read_text(encoded(c("gr\u00f6\u00dfe,y", "1,2"), "latin1")), "encoding")
  expect_message(read_text(encoded(c("price,y", "\u00a35,2"), "latin1")), "encoding")
})

test_that("`col_types` takes the format of dates and times", {
  read <- function(cells, format) {
    read_text(c("day;y", paste0(cells, ";1")), col_types = c(day = format))$day
  }
  expect_identical(read(c("01/02/2024", ""), "%d/%m/%Y"), as.Date(c("2024-02-01", NA)))
  expect_identical(read("01/02/2024", "%m/%d/%Y"), as.Date("2024-01-02"))
  expect_identical(read("01022024", "%d%m%Y"), as.Date("2024-02-01"))
  time <- as.POSIXct("2024-02-29 23:30:00", "UTC")
  expect_identical(read("29.02.2024 23:30", "%d.%m.%Y %H:%M"), time)
  offsets <- c("1.3.2024 01:30 +0200", "29.2.2024 18:00 -05:30")
  expect_identical(read(offsets, "%d.%m.%Y %H:%M %z"), c(time, time))
  for (cell in c("30/02/2024", "01/02/2024 10:00", "01/02/24", "01/02/20245")) {
    expect_refused(read(c("01/02/2024", cell), "%d/%m/%Y"), "line 3", "bad_data")
  }
  expect_refused(read("01/02", "%d/%m"), "a year, a month and a day")
  expect_identical(read_text("day,y", col_types = c(day = "%d/%m/%Y"))$day, .Date(numeric()))
})

test_that("dates in another spelling are mentioned, and other text is not", {
  lines <- function(cell) c("day\ty", paste0(cell, "\t", 1:2))
  dates <- c(
    "01/03/2024", "3/1/24", "01.03.2024", "01.03.24", "2024-3-1", "1 Mar 2024", "01-MAR-24",
    "March 1, 2024", "Fri, 1 Mar 2024 10:00", "01MAR2024", "3/1/2024 1:05 PM", "20240301"
  )
  for (cell in dates) {
    expect_message(read_text(lines(cell)), "col_types", label = cell)
    expect_silent(read_text(lines(cell), col_types = c(day = "character")))
  }
  for (cell in c("1.2.10", "10.0.0.1", "555-123-4567", "20241399", "2024-03-01", "Room 12")) {
    expect_silent(read_text(lines(cell)))
  }
})
