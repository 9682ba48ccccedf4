#' TensorFlow's names
#'
#' A table of the names that estimator scripts take from TensorFlow 1, so that such a script runs
#' unchanged. Each member stands for one of this package's functions, with TensorFlow 1's argument
#' names, order and defaults. Axes count from 0, or back from -1. Any other name is an error that
#' offers the nearest ones.
#'
#' Print a table to list its names, and call [args()] on a member to see its arguments. Where a
#' tensor is wanted, an R value or a model function's `features` works too. Shapes and axes are
#' numbers in a vector or a list, and a shape may also have [sizes of tensors][op_shape]. A dtype's
#' name, as a string, stands for the dtype.
#'
#' @section Members:
#' | Table | Names |
#' |---|---|
#' | `tf`: dtypes | `float32`, `float64`, `double`, `int32`, `int64`, `bool`, `string` |
#' | `tf`: sources | `constant`, `placeholder`, `Variable`, `get_variable`, `zeros`, and so on |
#' | `tf`: shapes | `cast`, `reshape`, `concat`, `split`, `gather`, `pad`, `tile`, and so on |
#' | `tf`, `tf$math` | Arithmetic, comparisons, logic, `reduce_*`, `argmax`, `argmin`, `cumsum` |
#' | `tf`: scopes | `variable_scope` and `name_scope`, for `with()` |
#' | `tf`: settings | `ConfigProto`, `GPUOptions`, `RunOptions`, `set_random_seed` |
#' | `tf`: collections | `GraphKeys`, `get_collection`, `add_to_collection`, `trainable_variables` |
#' | `tf$initializers` | [Initializers][initializers]; also `tf$zeros_initializer`, and so on |
#' | `tf$random` | `normal`, `truncated_normal`, `uniform` |
#' | `tf$nn` | Activations, `conv2d`, pooling, `dropout`, `embedding_lookup`, cross-entropies |
#' | `tf$layers` | `dense`, `dropout`, `flatten`, `batch_normalization`, convolution, pooling |
#' | `tf$losses` | Losses with `weights` and a `Reduction`; `get_total_loss` and its kin |
#' | `tf$metrics` | `accuracy`, `auc`, `precision`, `recall`, `mean`, and the mean errors |
#' | `tf$train` | Optimizers, decay schedules, `get_global_step` |
#' | An optimizer | `$minimize()`, `$compute_gradients()`, `$apply_gradients()` |
#' | `tf$summary` | `scalar`, `histogram`, `image`, `text`, `merge`, `merge_all`, `FileWriter` |
#' | `tf$logging` | `set_verbosity`, the levels, and `info`, `warn` and so on |
#' | `tf$estimator` | `ModeKeys`, `EstimatorSpec`, `RunConfig`, `TrainSpec`, `EvalSpec` |
#' | `tf$estimator$export` | Receivers and outputs for [export_savedmodel()] |
#' | `tf$feature_column` | The columns, `input_layer`, `linear_model`, `make_parse_example_spec` |
#' | `tf$contrib$framework` | `get_global_step`, `get_or_create_global_step` |
#' | `tf$contrib$layers` | `fully_connected`, `stack`, `dropout`, `optimize_loss`, regularizers |
#' | `tf$compat$v1` | `tf` itself |
#'
#' @section TensorFlow 1's rules:
#' These differ from those of the package's own functions.
#'
#' * A loss is by default the weighted sum over the number of weights that are not 0. In a graph it
#'   joins the `"losses"` collection.
#' * `$minimize()` leaves out the regularizers' penalties. Add them with
#'   `tf$losses$get_total_loss()`. `l2_regularizer(scale)` is `scale * sum(w^2) / 2`.
#' * Dropout ignores the mode. That of `tf$layers` is off unless `training` is `TRUE`, that of
#'   `tf$contrib$layers` is on unless `is_training` is `FALSE`, and that of `tf$nn` is always on.
#' * A layer with the name of an earlier one needs `reuse`, as `TRUE` or `tf$AUTO_REUSE`, and then
#'   shares its weights. A `variable_scope` gives its `reuse` to the layers and variables in it.
#'
#' @section Differences from TensorFlow:
#' * The training loop advances the global step, whether or not `$minimize()` is given it, and a
#'   plain [session][new_session] does not. A counter of your own is advanced by `$minimize()`.
#' * `with(tf$control_dependencies(ops), ...)` adds `ops` to each `$minimize()` in its block, and
#'   orders nothing. Batch normalization needs no such block.
#' * A decay function returns a [schedule][schedules], which follows only the global step.
#' * Assignments, `optimize_loss()` and a metric's update are operations, with no value. Given a
#'   metric's update, `tf$summary$scalar()` has it run in every training step, and records the
#'   metric over the steps before.
#' * Dtypes are [promoted][tensor-methods] where TensorFlow would refuse to mix them, and
#'   `reduce_mean()` of integers is a float. Losses take the shapes `(n)` and `(n, 1)` as the same.
#' * A placeholder with no `shape` is a scalar. Dropout rates and the value of
#'   `constant_initializer()` are single R numbers.
#' * The `sequence_*` columns are an error. `linear_model()` keeps its weights in one kernel.
#' * A receiver's features are its placeholders themselves, made in the receiver's function or in
#'   the call of `build_raw_serving_input_receiver_fn()`. Defaults for missing features are the
#'   model's.
#' * Outside a graph, `set_random_seed()` is [set.seed()].
#' * The verbosity starts at `INFO`. `tf$logging$set_verbosity()` also sets the option
#'   `tenterhook.quiet`, to `TRUE` for a higher level.
#' * An argument that only tunes TensorFlow, such as `use_locking`, says once that it has no effect.
#'   One that asks for a missing feature, such as `activity_regularizer`, is an error.
#'
#' @format A table, read with `$`.
#' @returns Each member returns what the function that it stands for does.
#' @examples
#' model <- estimator(function(features, labels, mode) {
#'   hidden <- tf$layers$dense(features, 8L, activation = tf$nn$relu)
#'   logits <- tf$layers$dense(hidden, 3L)
#'   classes <- tf$argmax(logits, 1L)
#'   if (mode == tf$estimator$ModeKeys$PREDICT) return(estimator_spec(mode, list(class = classes)))
#'   loss <- tf$losses$sparse_softmax_cross_entropy(labels, logits)
#'   estimator_spec(
#'     mode,
#'     loss = loss,
#'     train_op = tf$train$AdamOptimizer(0.01)$minimize(loss, tf$train$get_global_step()),
#'     eval_metric_ops = list(accuracy = tf$metrics$accuracy(labels, classes))
#'   )
#' })
#' train(model, input_fn(Species ~ ., data = iris, batch_size = 32, num_epochs = 100))
#' evaluate(model, input_fn(Species ~ ., data = iris))
#' tf$losses
#' @export
tf <- local({
  # R collates this file after those that define the members, as "-" sorts before ".".
  by_name <- function(...) {
    members <- c(...)
    members[order(names(members), method = "radix")]
  }
  # An environment, so that it can hold the table that holds it.
  compat <- new.env(parent = emptyenv())
  tables <- list(
    compat = new_table(compat, "tf$compat"),
    contrib = list(
      framework = list(
        get_global_step = tf_global_step, get_or_create_global_step = tf_global_step
      ),
      layers = tf_contrib_layers_members()
    ),
    estimator = tf_estimator_members(),
    feature_column = tf_feature_column_members(),
    initializers = tf_initializer_members(),
    layers = by_name(tf_layers_members()),
    logging = by_name(tf_logging_members()),
    losses = tf_losses_members(),
    math = by_name(tf_maths_members()),
    metrics = by_name(tf_metrics_members()),
    nn = by_name(tf_nn_members()),
    random = tf_random_members(),
    saved_model = list(
      signature_constants = list(DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default")
    ),
    summary = tf_summary_members(),
    train = c(tf_optimizer_members(), tf_schedule_members())
  )
  compat$v1 <- new_table(label = "tf", by_name(
    tables, lapply(c(stats::setNames(nm = dtype_names), double = "float64"), new_dtype),
    tf_maths_members(), tf_other_maths_members(), tf_shape_members(), tf_source_members(),
    tf_suffixed_initializer_members(), tf_variable_members(), tf_config_members(),
    AUTO_REUSE = "auto_reuse", disable_eager_execution = tf_version_switch,
    disable_v2_behavior = tf_version_switch, executing_eagerly = executing_eagerly
  ))
  lockEnvironment(compat, bindings = TRUE)
  compat[["v1"]]
})
