# How fit() trains an ensemble: one kind of member after another, in one run.

#' @rawNamespace S3method(takes_folds, tenterhook_ensemble_model, ensemble_takes_folds)
ensemble_takes_folds <- function(model, obstacle) {
  if (is.null(obstacle)) return(TRUE)
  abort_argument(c(
    "An ensemble can't be fitted with {obstacle}.",
    i = "It chooses its own folds and pace, on the CPU of one process. A single model, such as a
         network, has no such limit."
  ))
}

# Returns what in a fit rules out training members on folds, or NULL if nothing does.
obstacle_to_folds <- function(state, settings, input) {
  stated <- names(drop_null(settings[c("epochs", "batch_size", "validation", "patience")]))
  follows_metric <- vapply(settings$hooks, function(hook) !is.null(hook[["metric"]]), NA)
  obstacles <- c(
    paste0("`", stated, "`", recycle0 = TRUE),
    if (any(follows_metric)) paste0("`", hook_label(settings$hooks[follows_metric][[1]]), "()`"),
    if (!is.null(state$config$train_distribute)) "replicas",
    if (identical(state$config$session_config$device, "gpu")) "a GPU",
    if (!is.null(state$warm_start %||% state$given_weights)) "weights to start from",
    if (is_stream(input)) "a dataset that is too large to be read into memory"
  )
  if (length(obstacles) > 0) obstacles[[1]]
}

# `data` is from describe_fitting().
fit_ensemble <- function(object, model, data, settings, seed) {
  input <- data$input
  folds <- make_folds(model, input, seed)
  data$training_rows <- max(lengths(lapply(folds, `[[`, "training")))
  args <- model$origin$args
  if (!isTRUE(model$is_auto)) args$loss_reduction <- args$loss_reduction %||% "sum_over_batch_size"
  model <- with_choices(model, args, data)
  recipes <- member_recipes(model, data)
  origin <- c(model$origin, list(members = lapply(recipes, `[[`, "member"), folds = length(folds)))
  fitted <- estimator_to_fit(object, canned_model(origin), input)
  state <- state_of(fitted)
  plan <- list(
    input = input, folds = folds, recipes = recipes,
    deadline = settings$started + (model$max_seconds %||% Inf)
  )
  progress <- list2env(list(most_steps = Inf))
  state$model$training <- list(
    execute = function(run) train_members(fitted, run, plan, progress),
    most_steps = function() progress$most_steps
  )
  on.exit(state$model$training <- NULL)
  # The run's own batches only give hooks some rows to look at.
  shown <- take_rows(input, seq_len(min(input$rows, 128)))
  shown["num_epochs"] <- list(NULL)
  train_model(
    fitted, as_input_fn(shown), settings$hooks, view_metrics = settings$view_metrics,
    all_rows = thinned_table(input, 5e4)
  )
  fitted
}

train_members <- function(object, run, plan, progress) {
  handle <- .Call(cpp_ensemble_open, run)
  on.exit(.Call(cpp_ensemble_close, handle))
  reason <- ""
  trained <- list()
  until_interrupted <- function(code) {
    tryCatch(code, interrupt = function(condition) reason <<- "interrupted")
  }
  shares <- vapply(plan$recipes, `[[`, 0, "share")
  ending <- 0
  is_late <- FALSE
  for (name in names(shares)) {
    recipe <- plan$recipes[[name]]
    # Ending the last members, and mixing them all, takes a few times as long as ending any others.
    left <- plan$deadline - seconds_now() - 4 * ending
    if (left <= 0 && length(trained) > 0) break
    deadline <- seconds_now() + left * shares[[name]] / sum(shares)
    steps_left <- sum(vapply(plan$recipes[names(shares)], `[[`, 0, "steps"))
    progress$most_steps <- trained_steps(object) + steps_left
    shares <- shares[-1]
    members <- NULL
    until_interrupted({
      members <- prepare_members(object, name, recipe, plan, run$seed)
      .Call(cpp_ensemble_train, handle, members, recipe$interval, deadline - seconds_now())
    })
    stopped <- seconds_now()
    is_late <- is_late || stopped >= deadline
    result <- suspendInterrupts(.Call(cpp_ensemble_collect, handle))
    trained[[name]] <- trained_member(members, result$logits, plan$folds)
    ending <- max(ending, seconds_now() - stopped)
    if (!nzchar(reason)) reason <- result$stop_reason
    if (nzchar(reason)) break
  }
  if (length(trained) > 0) {
    suspendInterrupts(keep_best_mixture(object, trained, plan))
  } else if (reason == "interrupted") {
    rlang::interrupt()
  } else if (trained_steps(object) > 0) {
    abort_as("nan_loss", "No member of the ensemble had a finite loss on every fold.")
  }
  if (reason == "interrupted") inform_user("Interrupted. The model is the best mix so far.")
  if (!nzchar(reason)) reason <- if (is_late || length(shares) > 0) "time limit" else "finished"
  .Call(cpp_ensemble_finish, handle, reason)
}

# Returns for each fold the `estimator` of a member, and its runs for `training` and `scoring`.
prepare_members <- function(object, name, recipe, plan, seed) {
  state <- state_of(object)
  model <- state$model$members[[name]]
  if (isTRUE(recipe$is_solved)) {
    model <- replace(canned_model(replace(model$origin, "is_precise", TRUE)), "is_solved", TRUE)
  }
  model$device <- "cpu"
  config <- replace(state$config, "checkpoints", FALSE)
  reading <- read_input(model, plan$input, state$blueprint, "train")
  hooks <- c(stopping_hooks(model, recipe$patience), list(hook_stop_at_step(recipe$steps)))
  first_seed <- seed + length(plan$folds) * match(name, names(plan$recipes))
  Map(plan$folds, first_seed + seq_along(plan$folds), f = function(fold, seed) {
    member <- copy_estimator(
      object, model = model, config = config, model_dir = NULL, weights = NULL
    )
    prepare <- function(mode, rows, ...) {
      own <- reading
      own$input[c("chosen", ...names())] <- list(rows, ...)
      run <- prepare_run(member, NULL, mode, follows_training = TRUE, reading = own)
      run[c("seed", "is_member", "has_user_hooks")] <- list(seed, TRUE, FALSE)
      run
    }
    training <- prepare(
      "train", fold$training, num_epochs = NULL, shuffle = !isTRUE(recipe$is_solved),
      batch_size = min(recipe$batch_size, length(fold$training))
    )
    scoring <- prepare("eval", fold$held_out, num_epochs = 1, shuffle = FALSE, batch_size = 2048)
    list(
      estimator = member,
      training = attach_hooks(with_driver_input(model, training), hooks, list()),
      scoring = attach_hooks(scoring, list(), list())
    )
  })
}

# Returns for each fold the member's `weights`, its held-out `logits` and the response's
# `parameters`; or NULL unless every fold has some.
trained_member <- function(members, logits, folds) {
  if (length(logits) < length(folds) || any(lengths(logits) == 0)) return(NULL)
  Map(members, logits, folds, f = function(member, logits, fold) {
    list(
      weights = weights_of(member$estimator),
      logits = matrix(logits, nrow = length(fold$held_out), byrow = TRUE),
      parameters = stored_values(member$estimator, "head/parameters")
    )
  })
}

# Gives the estimator the weights of its best mix of the `trained` members.
keep_best_mixture <- function(object, trained, plan) {
  model <- state_of(object)$model
  targets <- without_predictors(plan$input, model)
  inputs <- lapply(plan$folds, function(fold) take_rows(targets, fold$held_out))
  mixed <- function(weights) {
    lapply(seq_along(inputs), function(fold) {
      mean_of <- function(part) {
        Reduce(`+`, Map(function(own, weight) own[[fold]][[part]] * weight, trained, weights))
      }
      list(input = inputs[[fold]], logits = mean_of("logits"), parameters = mean_of("parameters"))
    })
  }
  head <- bare_head(object, mixed(numeric(length(trained))))
  chosen <- choose_weights(function(weights) head$loss(mixed(weights)), length(trained))
  cells <- matrix(0, 3, length(model$members), dimnames = list(NULL, names(model$members)))
  cells[, names(trained)] <- rbind(1, chosen$losses, chosen$weights)
  write_mixture(
    weights_of(object), format_version = 1, members = c(cells), loss = chosen$loss, scale = 1,
    shift = 0
  )
  for (name in names(trained)[chosen$weights > 0]) {
    Map(adopt_member, trained[[name]], member_prefixes(model, name), list(weights_of(object)))
  }
  parts <- mixed(chosen$weights)
  parameters <- Reduce(`+`, lapply(parts, `[[`, "parameters")) / length(parts)
  if (length(parameters) > 0) {
    .Call(
      cpp_weights_set, weights_of(object), list(`head/parameters` = array(parameters)), "float32"
    )
  }
  learn_from_held_out(object, NULL, head$with_predictions(parts), head)
}

adopt_member <- function(member, prefix, weights) {
  names <- names(.Call(cpp_weights_shapes, member$weights))
  names <- names[!is_training_state(names) & names != "head/parameters"]
  .Call(cpp_ensemble_adopt, member$weights, weights, names, prefix)
}

# Adds one equal share after another, each to the member that then gives the lowest `loss()`. Coarse
# shares keep the mix from following the noise of the held-out rows. Returns the best `weights`,
# their `loss`, and the `losses` of the members alone.
choose_weights <- function(loss, count) {
  shares <- numeric(count)
  best <- list(loss = Inf)
  for (round in seq_len(if (count > 1) 20 else 1)) {
    losses <- vapply(seq_len(count), function(i) loss((shares + (seq_len(count) == i)) / round), 0)
    shares[[which.min(losses)]] <- shares[[which.min(losses)]] + 1
    if (round == 1) best$losses <- losses
    if (min(losses) < best[["loss"]]) {
      best[c("weights", "loss")] <- list(shares / round, min(losses))
    }
  }
  best
}
