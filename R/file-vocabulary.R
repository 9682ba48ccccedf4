# The first `size` lines of a vocabulary file, or all, however its editor saved it.
read_vocabulary <- function(path, size) {
  max_bytes <- 1e9
  bytes <- file.size(path)
  if (is.na(bytes) || dir.exists(path)) abort_as("not_found", "There is no file {.path {path}}.")
  if (bytes > max_bytes) {
    abort_as("resource_exhausted", "The vocabulary file {.path {path}} is over the limit of 1 GB.")
  }
  # A pipe or a device has no size, and reading it might never end.
  content <- if (bytes == 0) raw() else tryCatch(
    suppressWarnings(readBin(path, "raw", bytes)),
    error = function(error) abort_as("io", "Can't read {.path {path}}.", parent = error)
  )
  text <- gsub("\r\n?", "\n", decode_text(content, path), useBytes = TRUE)
  lines <- strsplit(text, "\n", fixed = TRUE, useBytes = TRUE)[[1]]
  lines <- lines[seq_len(max(0, grep("[^ \t]", lines, useBytes = TRUE)))]
  if (length(lines) < (size %||% 1)) {
    abort_data(paste0(
      "The file {.path {path}} has {length(lines)} value{?s}",
      if (!is.null(size)) ", but {.arg vocabulary_size} is {size}", "."
    ))
  }
  lines <- lines[seq_len(size %||% length(lines))]
  bad <- which(!nzchar(lines) | !validUTF8(lines))[1]
  if (!is.na(bad)) {
    problem <- if (nzchar(lines[[bad]])) "not UTF-8. Save the file as UTF-8." else "blank."
    abort_data(paste("Line {bad} of {.path {path}} is", problem))
  }
  `Encoding<-`(lines, "UTF-8")
}

# The spaces stay, as they do in TensorFlow, because the data may have them too.
warn_of_outer_spaces <- function(lines, path) {
  padded <- grep("^[ \t]|[ \t]$", lines, useBytes = TRUE)
  if (length(padded) == 0) return(invisible())
  warn_user(cli::format_inline(
    "{length(padded)} line{?s} of {.path {path}} {cli::qty(length(padded))}start{?s/} or end{?s/} ",
    "with white space, first line {padded[[1]]}: {.val {lines[[padded[[1]]]]}}. ",
    "Only a value with the same spaces matches."
  ))
}

decode_text <- function(bytes, path) {
  starts_with_mark <- function(...) identical(utils::head(bytes, ...length()), as.raw(c(...)))
  if (starts_with_mark(0xef, 0xbb, 0xbf)) {
    bytes <- bytes[-(1:3)]
  } else if (starts_with_mark(0xff, 0xfe) || starts_with_mark(0xfe, 0xff)) {
    encoding <- if (bytes[[1]] == 0xff) "UTF-16LE" else "UTF-16BE"
    # Not a literal, which R would try to translate when it loads this function.
    invalid <- rawToChar(as.raw(0xff))
    bytes <- iconv(list(bytes[-(1:2)]), encoding, "UTF-8", sub = invalid, toRaw = TRUE)[[1]]
  }
  if (any(bytes == 0)) abort_data("The file {.path {path}} is not text. Save it as UTF-8.")
  rawToChar(bytes)
}
