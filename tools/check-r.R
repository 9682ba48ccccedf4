# Checks the installed package's use of names, and that the generated files are those that their
# sources give.

problems <- character()

# The functions that the package borrows from others are theirs to check.
namespace <- asNamespace("tenterhook")
is_ours <- function(x) is.function(x) && identical(topenv(environment(x)), namespace)
codetools::checkUsageEnv(
  list2env(Filter(is_ours, as.list(namespace, all.names = TRUE))),
  report = function(problem) problems <<- c(problems, trimws(problem)),
  suppressLocalUnused = FALSE, suppressPartialMatchArgs = FALSE, skipWith = TRUE
)

# All the files share one namespace, in which a later definition would replace an earlier one.
code <- unlist(lapply(list.files("R", full.names = TRUE), function(file) as.list(parse(file))))
defined <- as.character(lapply(Filter(function(x) rlang::is_call(x, "<-"), code), `[[`, 2))
problems <- c(problems, sprintf("%s is defined twice", unique(defined[duplicated(defined)])))

generated <- function(root) {
  files <- c("NAMESPACE", file.path("man", list.files(file.path(root, "man"), "Rd$")))
  paste(files, tools::md5sum(file.path(root, files)))
}
copy <- tempfile()
dir.create(copy)
stopifnot(file.copy(c("DESCRIPTION", "NAMESPACE", "R"), copy, recursive = TRUE))
document <- shQuote("roxygen2::roxygenise(commandArgs(TRUE), load_code = 'source')")
stopifnot(system2("Rscript", c("-e", document, copy), stdout = FALSE, stderr = FALSE) == 0)
stale <- union(setdiff(generated(copy), generated(".")), setdiff(generated("."), generated(copy)))
stale <- unique(sub(" .*", "", stale))
problems <- c(problems, sprintf("%s is stale: run tools/document.sh", stale))

writeLines(problems)
quit(status = as.integer(length(problems) > 0))
