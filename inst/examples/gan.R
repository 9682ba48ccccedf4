# A Wasserstein GAN with a gradient penalty, which learns to draw points from a ring.
library(tenterhook)
set.seed(1)

angle <- runif(5000, 0, 2 * pi)
ring <- data.frame(x = 2 * cos(angle), y = 2 * sin(angle)) + rnorm(10000, sd = 0.05)

# Returns a network as a function, so that each call uses the same weights.
network <- function(outputs, name) {
  first <- layer_dense(units = 64, activation = "relu", name = paste0(name, "/first"))
  second <- layer_dense(units = 64, activation = "relu", name = paste0(name, "/second"))
  last <- layer_dense(units = outputs, name = paste0(name, "/last"))
  function(x) last(second(first(x)))
}

gan <- trainer(train_config(
  function(features, labels, is_training) {
    rows <- op_shape(features)[[1]]
    fake <- network(2, "generator")(op_random_normal(list(rows, 4)))
    generator_weights <- trainable_variables(fake)
    critic <- network(1, "critic")
    real_score <- mean(critic(features))
    fake_score <- mean(critic(fake))

    # The penalty holds the critic's slope near 1, so training takes the gradient of a gradient.
    share <- op_random_uniform(list(rows, 1))
    between <- share * features + (1 - share) * fake
    slope <- gradients(critic(between), between)[[1]]
    penalty <- mean((sqrt(op_sum(slope^2, 2) + 1e-12) - 1)^2)

    adam <- function(rate) {
      optimizer_adam(learning_rate_schedule_cosine_decay(rate, 3000), beta_1 = 0.5, beta_2 = 0.9)
    }
    critic_loss <- fake_score - real_score + 0.1 * penalty
    train_critic <- minimize(adam(0.004), critic_loss, trainable_variables(real_score))
    train_generator <- minimize(adam(0.0005), -fake_score, generator_weights)
    list(
      loss = real_score - fake_score, predictions = list(point = fake),
      run_step = function(session) {
        session$run(train_critic)
        session$run(train_generator)
      }
    )
  },
  input_fn(ring, c(x, y), batch_size = 250),
  max_epoch = 150
))
train(gan)

points <- do.call(rbind, predict(gan, input_fn(ring[1:1000, ], c(x, y)))$point)
radius <- sqrt(rowSums(points^2))
octants <- table(cut(atan2(points[, 2], points[, 1]), seq(-pi, pi, length.out = 9)))
cat("Radius of the drawn points:", round(mean(radius), 2), "+-", round(sd(radius), 2), "\n")
cat("Points in each eighth of the ring:", octants, "\n")
