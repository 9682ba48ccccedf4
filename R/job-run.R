# What the ranks of a job do before a run, so that they do the same in it.

# Gives every rank's estimator the chief's weights, and what that has learned of its input.
share_model <- function(object, job) {
  if (is.null(job)) return(invisible())
  state <- state_of(object)
  learned <- from_chief(job, list(blueprint = without_code(state$blueprint), seed = state$seed))
  state$weights <- .Call(cpp_job_share_weights, job$group, weights_of(object))
  if (is.null(learned$blueprint)) state$blueprint <- NULL
  adopt_blueprint(state, learned$blueprint)
  state$seed <- learned$seed
}

# Under `shard = "files"`, narrows a stream to this rank's files. An evaluation with too few shares
# out rows instead.
shard_input <- function(input, config, job, mode) {
  if (is.null(job) || config$train_distribute$shard != "files") return(input)
  count <- if (is_stream(input)) length(input$stream$dataset$.paths) else 0
  if (count >= job$size) {
    input$stream$own_files <- as.integer(seq(job$rank + 1, count, by = job$size))
  } else if (mode == "train") {
    abort_argument("{.code shard = \"files\"} needs a dataset with a file for each of the {job$size}
                    ranks, but this input has {count} file{?s}.")
  }
  input
}

# Makes a prepared run one replica's part of the whole.
distribute_run <- function(run, object, job) {
  if (is.null(job)) return(mirror_run(run, state_of(object)$config))
  blueprint <- replace(run$blueprint, c("prototypes", "terms"), NULL)
  preparation <- list(blueprint, standardisation_of(state_of(object)$model$origin))
  if (!all_agree(job, fingerprint_of(preparation))) {
    abort_data(c(
      "The ranks' inputs differ in their columns, levels, vocabularies or scales.",
      i = "Give all ranks the same input, which they share out, or fix those in the model."
    ))
  }
  run$group <- job$group
  run$shares_input <- all_agree(job, .Call(cpp_input_fingerprint, run))
  if (run$shares_input) return(with_batches_for(run, job$size))
  if (is.null(run$source$stream$own_files)) {
    inform_once("own inputs", "The ranks' inputs differ, so each reads all of its own.")
  }
  run
}

count_replicas <- function(config, job) job$size %||% max(1, length(mirror_devices(config)))

# On a worker, the chief's hooks do nothing. They keep their places, by which errors and
# checkpoints name the hooks after them.
hooks_of_rank <- function(hooks, config) {
  if (is_chief(config)) return(hooks)
  lapply(hooks, function(hook) {
    if (!traits_of(hook)$is_chief_only) return(hook)
    has_state <- !is.null(hook[["get_state"]])
    new_hook(
      "session_run", is_ours = traits_of(hook)$is_ours,
      get_state = if (has_state) list, set_state = if (has_state) function(state) NULL
    )
  })
}
