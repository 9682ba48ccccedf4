# Fits three kinds of model to R's table of 1,000 earthquakes near Fiji, and compares their errors
# with that of lm() on the earthquakes that were kept back.
library(tenterhook)
set.seed(1)

held_out <- sample(nrow(quakes), 200)
training <- quakes[-held_out, ]
testing <- quakes[held_out, ]

models <- list(
  linear = fit(linear_regressor(), mag ~ ., data = training),
  network = fit(dnn_regressor(c(32, 16)), mag ~ ., data = training),
  trees = fit(boosted_trees_regressor(), mag ~ ., data = training)
)
print(summary(models$linear))

predicted <- data.frame(
  lm = predict(lm(mag ~ ., data = training), testing),
  lapply(models, function(model) predict(model, testing)$.pred)
)
cat("\nThe root mean squared error of the magnitude, on the held-out rows:\n")
print(round(sqrt(colMeans((predicted - testing$mag)^2)), 4))
