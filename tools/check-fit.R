# Checks that fit()'s defaults match or beat R's linear models on held-out rows, over three seeds.
# Usage: Rscript tools/check-fit.R, with the package, modeldata and MASS installed.

library(tenterhook)
options(tenterhook.quiet = TRUE)

auc <- function(score, is_positive) {
  positives <- as.double(sum(is_positive))
  wins <- sum(rank(score)[is_positive]) - positives * (positives + 1) / 2
  wins / (positives * sum(!is_positive))
}

# glm() would drop these rows, so it gets what a careful user would give it.
imputed <- function(data, training) {
  for (name in names(data)[vapply(data, anyNA, NA)]) {
    is_missing <- is.na(data[[name]])
    known <- data[[name]][training]
    if (is.numeric(known)) data[[paste0(name, "_missing")]] <- is_missing
    data[[name]][is_missing] <- if (is.numeric(known)) {
      mean(known, na.rm = TRUE)
    } else {
      names(which.max(table(known)))
    }
  }
  data
}

classify <- function(data, formula, training) {
  truth <- as.integer(data[[all.vars(formula)[[1]]]])[-training] == 2
  fitted <- fit(dnn_classifier(c(64, 32)), formula, data[training, ])
  complete <- imputed(data, training)
  logistic <- stats::glm(formula, stats::binomial, complete[training, ])
  c(
    fit = auc(predict(fitted, data[-training, ], type = "prob")[[2]], truth),
    linear = auc(suppressWarnings(predict(logistic, complete[-training, ])), truth)
  )
}

regress <- function(data, formula, training) {
  rmse <- function(predicted) sqrt(mean((predicted - data[-training, all.vars(formula)[[1]]])^2))
  fitted <- fit(dnn_regressor(c(64, 32)), formula, data[training, ])
  c(
    fit = rmse(predict(fitted, data[-training, ])$.pred),
    linear = rmse(predict(stats::lm(formula, data[training, ]), data[-training, ]))
  )
}

score <- function(measure, data, formula) {
  rowMeans(vapply(1:3, function(seed) {
    set.seed(seed)
    measure(as.data.frame(data), formula, sample(nrow(data), 0.75 * nrow(data)))
  }, numeric(2)))
}

scores <- rbind(
  "credit_data, AUC" = score(classify, modeldata::credit_data, Status ~ .),
  "mlc_churn, AUC" = score(classify, modeldata::mlc_churn, churn ~ .),
  "Boston, RMSE" = score(regress, MASS::Boston, medv ~ .)
)
print(round(scores, 3))
gain <- scores[, "fit"] - scores[, "linear"]
stopifnot(gain[[1]] >= -0.01, gain[[2]] >= 0.05, gain[[3]] <= 0)
