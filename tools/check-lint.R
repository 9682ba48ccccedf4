# Lints all R code, by the rules in .lintr.

folders <- c("R", "tests", "inst", "bench", "tools", "vignettes")
files <- list.files(folders, "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
lints <- unlist(lapply(files, lintr::lint), recursive = FALSE)
for (lint in lints) writeLines(paste0(lint$filename, ":", lint$line_number, ": ", lint$message))
quit(status = as.integer(length(lints) > 0))
