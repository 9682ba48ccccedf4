# The first `size` lines of a vocabulary file, or all, however its editor saved it.
read_vocabulary <- function(path, size) {
  max_bytes <- 1e9
  bytes <- file.size(path)
  if (is.na(bytes) || dir.exists(path)) abort_as("not_found", "There is no file {.path {path}}.")
  if (bytes > max_bytes) {
    abort_as("resource_exhausted", "The vocabulary file {.path {path}} is over the limit of 1 GB.")
  }
  # A pipe or a device has no size, and reading it might never end.
  content <- if (bytes == 0) "" else read_text_file(path)
  text <- gsub("\r\n?", "\n", content, useBytes = TRUE)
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

read_text_file <- function(path) {
  refuse <- function(...) abort_data("The file {.path {path}} is not text. Save it as UTF-8.")
  bytes <- tryCatch(.Call(cpp_read_text, as_path(path)), tenterhook_data_loss = refuse)
  if (any(bytes == 0)) refuse()
  rawToChar(bytes)
}
