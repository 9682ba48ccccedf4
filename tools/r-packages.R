# Usage: Rscript tools/r-packages.R missing|install|library|conda [PACKAGE...]
# Prints or installs those of DESCRIPTION's hard dependencies, and of the named packages, that are
# missing or too old; or prints the library that new packages go into; or conda-forge's names of all
# the packages in DESCRIPTION.

fields <- read.dcf("DESCRIPTION", c("Imports", "LinkingTo", "Suggests"))[1, ]
entries <- lapply(strsplit(fields, ","), trimws)
name_of <- function(entry) sub("\\s*\\(.*", "", entry)

minimum_versions <- function(extra) {
  wanted <- unique(c(name_of(c(entries$Imports, entries$LinkingTo)), extra))
  bounded <- grep(">=", unlist(entries), value = TRUE)
  versions <- sub(".*>=\\s*(.*)\\)", "\\1", bounded)[match(wanted, name_of(bounded))]
  stats::setNames(ifelse(is.na(versions), "0.0", versions), wanted)
}

is_installed <- function(package, version) {
  nzchar(system.file(package = package)) && utils::packageVersion(package) >= version
}

writable_library <- function() {
  first <- .libPaths()[[1]]
  if (file.access(first, 2) == 0) return(first)
  personal <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][[1]])
  dir.create(personal, recursive = TRUE, showWarnings = FALSE)
  personal
}

install <- function(packages) {
  if ("@CRAN@" %in% getOption("repos")) utils::chooseCRANmirror(ind = 1, local.only = TRUE)
  utils::install.packages(packages, lib = writable_library(), quiet = TRUE)
}

conda_names <- function() {
  part_of_r <- rownames(utils::installed.packages(.Library, priority = "base"))
  paste0("r-", tolower(setdiff(name_of(unlist(entries)), part_of_r)))
}

arguments <- commandArgs(trailingOnly = TRUE)
wanted <- minimum_versions(arguments[-1])
absent <- names(wanted)[!mapply(is_installed, names(wanted), wanted)]
switch(arguments[[1]],
  missing = cat(absent),
  install = install(absent),
  library = cat(writable_library()),
  conda = cat(conda_names())
)
