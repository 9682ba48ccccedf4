library(testthat)
library(tenterhook)

test_check("tenterhook")
