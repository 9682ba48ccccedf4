#' Act on a metric
#'
#' These hooks follow one metric through a training run. Its values come from the
#' evaluations of [train_and_evaluate()], or from a hook that calls
#' `context$log_scalar()`. A run in which neither could give it is refused at the start.
#' So is early stopping with too few evaluations to use up its `patience`, unless it can
#' still restore the best weights, when you get a message.
#'
#' * `hook_early_stopping()` stops after `patience` values in a row that are no better
#'   than the best. It restores the best weights when the run stops or diverges, but not
#'   after an interrupt or another error, which leave a run that can be resumed.
#' * `hook_best_checkpoint()` saves each best model so far in the folder `best` of the
#'   [model_dir()]. Use one through `checkpoint_path`. A run takes one such hook. A later
#'   run on the same metric must beat the best of the earlier ones.
#' * `hook_reduce_lr_on_plateau()` multiplies each constant learning rate by `factor` after
#'   `patience` values that are no better, and logs the new rates as scalars.
#'
#' @param metric A string: the name of a metric, as [evaluate()] gives it, or of a scalar.
#' @param patience,keep Whole numbers, at least 1.
#' @param min_delta A number: by how much a value must beat the best to count.
#' @param mode A string: `"min"`, `"max"`, or `"auto"`, which maximizes accuracy, AUC,
#'   precision, recall and concordance, by their names, and minimizes anything else.
#' @param restore_best A flag.
#' @param factor A number between 0 and 1.
#' @param cooldown A whole number: the values after a reduction that are not counted.
#' @param min_lr A number below which the rate does not go.
#' @returns A hook.
#' @family hooks
#' @examples
#' set.seed(1)
#' held_out <- sample(150, 50)
#' model <- dnn_classifier(32, column_numeric(names(iris)[1:4]), n_classes = 3)
#' hooks <- list(
#'   hook_early_stopping("average_loss", patience = 4),
#'   hook_reduce_lr_on_plateau("average_loss", factor = 0.5, patience = 2),
#'   hook_best_checkpoint("accuracy")
#' )
#' input <- input_fn(Species ~ ., data = iris[-held_out, ], batch_size = 10, num_epochs = 500)
#' train_and_evaluate(
#'   model, train_spec(input, hooks = hooks),
#'   eval_spec(input_fn(Species ~ ., data = iris[held_out, ]), every_n_epochs = 5)
#' )
#' @export
hook_early_stopping <- function(metric = "loss", patience = 5, min_delta = 0, mode = "auto",
                                restore_best = TRUE) {
  check_count(patience)
  check_flag(restore_best)
  new_metric_hook(
    "early_stopping", metric, mode, min_delta, patience = patience, restore_best = restore_best,
    can_stop = TRUE
  )
}

#' @rdname hook_early_stopping
#' @export
hook_best_checkpoint <- function(metric = "loss", keep = 1, mode = "auto") {
  check_count(keep)
  new_metric_hook(
    "best_checkpoint", metric, mode, 0, keep = keep, base_name = default_series,
    is_chief_only = TRUE, is_single = TRUE, saves_checkpoints = TRUE, folder = "best"
  )
}

#' @rdname hook_early_stopping
#' @export
hook_reduce_lr_on_plateau <- function(metric = "loss", factor = 0.1, patience = 10,
                                      min_delta = 1e-4, mode = "auto", cooldown = 0, min_lr = 0) {
  check_number(factor, above = 0, below = 1)
  check_count(patience)
  check_count(cooldown, min = 0)
  check_number(min_lr, min = 0)
  new_metric_hook(
    "reduce_lr_on_plateau", metric, mode, min_delta,
    factor = factor, patience = patience, cooldown = cooldown, min_lr = min_lr
  )
}

new_metric_hook <- function(.kind, metric, mode, min_delta, ...) {
  check_string(metric)
  check_choice(mode, c("auto", "min", "max"))
  check_number(min_delta, min = 0)
  if (mode == "auto") mode <- if (is_higher_better(metric)) "max" else "min"
  new_hook(.kind, metric = metric, mode = mode, min_delta = min_delta, ...)
}

is_higher_better <- function(metric) {
  grepl("accuracy|precision|recall|concordance|(^|[^a-z])(acc|auc)($|[^a-z])", tolower(metric))
}

# Refuses a hook whose metric can never come.
check_metric_sources <- function(hooks) {
  if (any(have_trait(hooks, "can_steer"))) return(invisible())
  evaluated <- unlist(lapply(hooks, function(hook) traits_of(hook)$gives), use.names = FALSE)
  for (hook in hooks) {
    if (is.null(hook[["metric"]]) || hook$metric %in% evaluated) next
    abort_argument(c(
      "{.fn {hook_label(hook)}} can never act, because nothing gives it {.val {hook$metric}}.",
      i = if (is.null(evaluated)) {
        "Use {.fn train_and_evaluate}, or add a hook that calls {.code context$log_scalar()}."
      } else {
        "This run gives {.val {evaluated}}."
      }
    ))
  }
}

# Refuses early stopping that could never fire in so many `batches`, evaluated at this `interval`.
check_patience <- function(hooks, batches, interval) {
  if (is.null(interval) || any(have_trait(hooks, "can_steer"))) return(invisible())
  count <- ceiling(batches / interval - 1e-6)
  for (hook in hooks[have_trait(hooks, "can_stop") & !have_trait(hooks, "is_ours")]) {
    if (count > (hook[["patience"]] %||% -1)) next
    problem <- "{.fn hook_early_stopping} can never stop this run, which has {count}
                evaluation{?s} for a {.arg patience} of {hook$patience}."
    if (!hook$restore_best) abort_argument(problem)
    inform_user(c(problem, i = "It will still restore the best weights."))
  }
}
