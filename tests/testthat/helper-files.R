extdata <- function(name) system.file("extdata", name, package = "tenterhook", mustWork = TRUE)

# A writable copy that is deleted when the calling test ends.
copy_of_extdata <- function(name, as = name, frame = parent.frame()) {
  directory <- file.path(withr::local_tempdir(.local_envir = frame), as)
  dir.create(directory)
  file.copy(list.files(extdata(name), full.names = TRUE), directory, copy.mode = FALSE)
  directory
}

truncate_file <- function(path, size) writeBin(readBin(path, "raw", size), path)
