# Puts exports in their place whole.

saved_model_files <- c("saved_model.pb", "saved_model.pbtxt")

holds_saved_model <- function(directory) any(file.exists(file.path(directory, saved_model_files)))

make_directory <- function(path) {
  if (!dir.exists(path) && !dir.create(path, showWarnings = FALSE, recursive = TRUE)) {
    abort_as("io", "Can't make the directory {.path {path}}.")
  }
}

# Oldest first.
export_versions <- function(base) {
  versions <- list.files(base, "^[0-9]{1,15}$")
  versions[order(as.double(versions))]
}

next_version <- function(base) {
  version <- max(floor(unclass(Sys.time())), as.double(export_versions(base)) + 1)
  file.path(base, sprintf("%.0f", version))
}

# `write(folder)` fills an empty folder, whose entries then take the place of any earlier export.
publish_export <- function(directory, write) {
  is_new <- !file.exists(directory)
  home <- if (is_new) dirname(directory) else directory
  make_directory(home)
  stage <- tempfile(".export-", home)
  on.exit(unlink(stage, recursive = TRUE, expand = FALSE))
  fresh <- file.path(stage, "new")
  if (!dir.create(fresh, showWarnings = FALSE, recursive = TRUE)) {
    abort_as("io", "Can't write to {.path {directory}}.")
  }
  write(fresh)
  if (is_new) return(move_all(fresh, directory))

  entries <- list.files(fresh)
  old <- if (holds_saved_model(directory)) c(
    saved_model_files, "variables", "assets", "assets.extra"
  )
  old <- old[file.exists(file.path(directory, old))]
  foreign <- setdiff(entries[file.exists(file.path(directory, entries))], old)
  if (length(foreign) > 0) {
    abort_as("io", "{.path {directory}} has {.path {foreign}}, which {?is/are} not of an export.")
  }
  move_all(
    c(file.path(directory, old), file.path(fresh, entries)),
    c(file.path(stage, old), file.path(directory, entries))
  )
}

# Moves all or none.
move_all <- function(from, to) {
  suspendInterrupts(for (i in seq_along(from)) {
    if (suppressWarnings(file.rename(from[[i]], to[[i]]))) next
    done <- rev(seq_len(i - 1))
    file.rename(to[done], from[done])
    abort_as("io", "Can't move {.path {from[[i]]}} to {.path {to[[i]]}}.")
  })
}
