# Regenerates the Rcpp glue, NAMESPACE and man/ of the package in a folder.
# Usage: Rscript tools/document.R FOLDER

root <- commandArgs(trailingOnly = TRUE)[[1]]
Rcpp::compileAttributes(root)

# Rcpp includes the header of every package in LinkingTo. The glue needs none of Eigen, and gets the
# lightest form of Rcpp from src/tenterhook_types.h.
glue <- file.path(root, "src", "RcppExports.cpp")
lines <- readLines(glue)
writeLines(lines[!lines %in% c("#include <RcppEigen.h>", "#include <Rcpp.h>")], glue)

roxygen2::roxygenise(root, load_code = "source")
