# The public tables of bench/tables.sh, how each is split, and how predictions on it are scored.

# `response` is R code on the table's columns, none of which is then a predictor. `task` is
# "numbers", "classes", "poisson", "cox" or a quantile's level.
entry <- function(package, name, response, task, without = NULL, as_text = NULL) {
  list(
    package = package, name = name, response = str2lang(response), task = task, without = without,
    as_text = as_text
  )
}

suites <- list(
  # fit()'s defaults were chosen on these.
  main = list(
    ames = entry("modeldata", "ames", "log(Sale_Price)", "numbers"),
    concrete = entry("modeldata", "concrete", "compressive_strength", "numbers"),
    sacramento = entry("modeldata", "Sacramento", "price", "numbers"),
    diamonds = entry("ggplot2", "diamonds", "price", "numbers"),
    wages = entry("AER", "CPS1988", "log(wage)", "numbers"),
    movies = entry("dslabs", "movielens", "rating", "numbers", "title", c("movieId", "userId")),
    credit = entry("modeldata", "credit_data", "Status", "classes"),
    attrition = entry("modeldata", "attrition", "Attrition", "classes"),
    churn = entry("modeldata", "mlc_churn", "churn", "classes"),
    cells = entry("modeldata", "cells", "class", "classes", "case"),
    hpc = entry("modeldata", "hpc_data", "class", "classes"),
    satellite = entry("mlbench", "Satellite", "classes", "classes"),
    vehicle = entry("mlbench", "Vehicle", "Class", "classes")
  ),
  # This also served to choose the defaults, but CatBoost takes too long over it.
  survey = list(income = entry("kernlab", "income", "INCOME", "classes")),
  # These only check the defaults.
  further = list(
    boston = entry("MASS", "Boston", "medv", "numbers"),
    cars = entry("modeldata", "car_prices", "Price", "numbers"),
    schooling = entry("AER", "CollegeDistance", "education", "numbers"),
    salaries = entry("modeldata", "stackoverflow", "Salary", "numbers"),
    checks = entry("modeldata", "check_times", "log(check_time)", "numbers", "package"),
    teachers = entry("lme4", "InstEval", "y", "numbers"),
    diabetes = entry("mlbench", "PimaIndiansDiabetes2", "diabetes", "classes"),
    mortgages = entry("AER", "HMDA", "deny", "classes"),
    telecom = entry("modeldata", "wa_churn", "churn", "classes"),
    loans = entry("modeldata", "lending_club", "Class", "classes"),
    spam = entry("kernlab", "spam", "type", "classes"),
    vowels = entry("mlbench", "Vowel", "Class", "classes", "V1")
  ),
  families = list(
    visits = entry("AER", "NMES1988", "visits", "poisson"),
    doctors = entry("AER", "DoctorVisits", "visits", "poisson"),
    trips = entry("AER", "RecreationDemand", "trips", "poisson"),
    articles = entry("AER", "PhDPublications", "articles", "poisson"),
    rotterdam = entry("survival", "rotterdam", "cbind(dtime, death)", "cox",
                      c("pid", "rtime", "recur")),
    gbsg = entry("survival", "gbsg", "cbind(rfstime, status)", "cox", "pid"),
    flchain = entry("survival", "flchain", "cbind(futime + 1, death)", "cox", "chapter"),
    wages_10 = entry("AER", "CPS1988", "wage", "0.1"),
    wages_90 = entry("AER", "CPS1988", "wage", "0.9"),
    boston_50 = entry("MASS", "Boston", "medv", "0.5"),
    boston_90 = entry("MASS", "Boston", "medv", "0.9"),
    houses_50 = entry("AER", "HousePrices", "price", "0.5")
  )
)

# Returns the predictors, with the response as the column `target`.
read_table <- function(entry) {
  found <- new.env()
  suppressWarnings(utils::data(list = entry$name, package = entry$package, envir = found))
  table <- as.data.frame(get0(entry$name, found, inherits = FALSE, ifnotfound = {
    if (length(found) == 0) getExportedValue(entry$package, entry$name)
  }))
  target <- eval(entry$response, table)
  table <- table[!names(table) %in% c(entry$without, all.vars(entry$response))]
  table[entry$as_text] <- lapply(table[entry$as_text], as.character)
  table$target <- target
  droplevels(table[stats::complete.cases(target), ])
}

# A third of the rows are tested: each third in turn, if the table has fewer than 3,000.
split_table <- function(table) {
  set.seed(1)
  shuffled <- sample(nrow(table))
  third <- seq_along(shuffled) %% 3
  lapply(seq_len(if (nrow(table) < 3000) 3 else 1) - 1, function(tested) {
    list(
      train = table[utils::head(shuffled[third != tested], 8000), ],
      test = table[utils::head(shuffled[third == tested], 10000), ]
    )
  })
}

# `predicted` is a matrix: of estimates, of each class's probability, or of relative risks.
test_loss <- function(task, predicted, target) {
  first <- predicted[, 1]
  switch(task,
    numbers = sqrt(mean((first - target)^2)),
    classes = mean(-log(pmax(predicted[cbind(seq_along(target), unclass(target))], 1e-7))),
    poisson = mean(stats::poisson()$dev.resids(target, first, 1)),
    cox = {
      times <- survival::Surv(target[, 1], target[, 2])
      -survival::coxph(times ~ offset(log(first)))$loglik / sum(target[, 2])
    },
    mean((target - first) * (as.double(task) - (target < first)))
  )
}
