# Reads what format version 1 stored: a checkpoint's metadata, a hook's state, and saved estimators
# and hooks.

# A named list of vectors was stored as its `names`, and as numbered entries for each vector.
vectors_v1 <- function(entries) {
  names <- entries[["names"]]
  vectors <- lapply(seq_along(names), function(i) {
    part <- function(name) entries[[paste0(i, "/", name)]]
    x <- replace(part("values"), part("missing"), NA)
    dim(x) <- part("dim")
    if (!is.null(part("names"))) names(x) <- part("names")
    x
  })
  stats::setNames(vectors, names)
}

metadata_v1 <- function(entries) {
  stored <- vectors_v1(entries)
  features <- lapply(seq_along(stored[["features"]]), function(i) {
    unit <- stored[["time_units"]][i]
    list(
      levels = stored[[paste0("levels/", i)]], is_text = if (i %in% stored[["text_features"]]) TRUE,
      time_unit = if (is_string(unit)) unit
    )
  })
  labels <- stored[startsWith(names(stored), "label_")]
  schema <- if (length(features) > 0) {
    list(
      features = stats::setNames(features, stored[["features"]]),
      prototypes = stored[["prototypes"]], terms = tree_named("terms", stored),
      labels = if (length(labels) > 0) stats::setNames(labels, sub("label_", "", names(labels))),
      vocabularies = tree_named("vocabularies", stored)
    )
  }
  origin <- tree_named("origin", stored)
  list(seed = stored[["seed"]], blueprint = blueprint_v1(schema), origin = origin)
}

blueprint_v1 <- function(schema, terms = NULL) {
  if (is.null(schema)) return(NULL)
  new_blueprint(
    lapply(schema$features, drop_null), schema$prototypes, schema$labels, terms, schema$terms,
    as.list(schema$vocabularies$learned), as.list(schema$vocabularies$fingerprints)
  )
}

# The state changes in place, because every copy of the estimator shares it.
upgrade_state_v1 <- function(state) {
  old <- as.list(state)
  model <- if (is.null(old$origin)) {
    do.call(new_model, c(list(class(old$model)), unclass(old$model)))
  } else {
    # fit() could choose this setting without noting it in the origin.
    batches <- old$model$trees$n_batches_per_layer
    if (isTRUE(batches > 1) && is.null(old$origin$args$n_batches_per_layer)) {
      old$origin$args$n_batches_per_layer <- batches
      old$origin$chosen <- c(old$origin$chosen, "n_batches_per_layer")
    }
    canned_model(do.call(new_origin, old$origin))
  }
  kept <- old[intersect(names(old), c("weights", "seed", "history", "series"))]
  rm(list = names(old), envir = state)
  list2env(as.list(new_estimator_state(model, old$config, old$model_dir, old$warm_start)), state)
  list2env(c(kept, list(blueprint = blueprint_v1(old$schema, old$terms))), state)
}

# A hook had no traits, so it takes those of a new one of its kind. Hooks from C++ have none either.
traits_v1 <- function(hook) {
  like <- switch(hook$kind,
    native = ,
    session_run = if (is.null(hook$is_passive)) session_run_hook() else hook_final_ops(""),
    checkpoint_saver = hook_checkpoint_saver(".", 1),
    summary_saver = hook_summary_saver(1, summary_op = "loss"),
    profiler = hook_profiler(1),
    csv_logger = hook_csv_logger("."),
    logging_tensor = hook_logging_tensor("loss", 1),
    stop_at_step = hook_stop_at_step(hook$num_steps, hook$last_step),
    stop_after = , nan_tensor = , global_step_waiter = get(hook_label(hook))(hook[[2]]),
    get(hook_label(hook))()
  )
  like$traits
}
