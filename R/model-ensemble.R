# A model whose logits are a weighted mean of those of its members, each of which was trained on
# several folds. Its origin has the number of `folds` and the `members`, by name. Each of those has
# a `kind`, the `args` that the ensemble's own lack, and any other fields of an origin.
#
# Format version 1 of its weights:
# * `ensemble/format_version`
# * `ensemble/members`: for each member, 1 if it was trained, its held-out loss and its weight
# * `ensemble/loss`: the held-out loss of the mix
# * `ensemble/scale` and `ensemble/shift`: what the mix is multiplied by, and what is then added
# * `<member>/fold_<n>/...`: the variables of each member whose weight is above 0

ensemble_model <- function(kind, args, origin, ...) {
  check_number(args$max_seconds, above = 0, allow_null = TRUE, arg = "max_seconds")
  check_string(args$groups, allow_null = TRUE, arg = "groups")
  check_string(args$time, allow_null = TRUE, arg = "time")
  members <- lapply(origin$members, function(member) canned_model(member_origin(origin, member)))
  # The first column that reads a feature gives its limits, which those of trees lack.
  takes_missing <- vapply(members, `[[`, NA, "takes_missing")
  columns <- lapply(unname(members[order(takes_missing)]), `[[`, "columns")
  is_auto <- kind == "auto"
  model <- new_canned_model(
    "tenterhook_ensemble_model", unique(unlist(columns, recursive = FALSE)), ..., origin = origin,
    members = members, is_auto = is_auto, max_seconds = args$max_seconds, device = "cpu",
    fold_keys = unlist(lapply(drop_null(args[c("groups", "time")]), as_utf8)),
    takes_missing = any(takes_missing), is_balanced = TRUE,
    title = if (is_auto) "ensemble" else members[[1]]$title,
    stages = if (is_auto) "linear + trees + networks" else members[[1]]$stages
  )
  replace(model, "is_whole", FALSE)
}

member_origin <- function(origin, member) {
  origin$constructor <- paste0(member$kind, sub(".*_", "_", origin$constructor))
  origin$args <- origin$args[names(origin$args) %in% names(formals(origin$constructor))]
  origin$args[names(member$args)] <- member$args
  origin$members <- NULL
  c(origin, member[!names(member) %in% c("kind", "args")])
}

member_prefixes <- function(model, name) paste0(name, "/fold_", seq_len(model$origin$folds), "/")

# Returns the `members` as a table, and the mix's `loss`, `scale` and `shift`.
read_mixture <- function(model, weights) {
  names <- paste0("ensemble/", c("format_version", "members", "loss", "scale", "shift"))
  if (!all(names %in% names(.Call(cpp_weights_shapes, weights)))) {
    abort_as(
      "not_found", "These weights have no members, because their fit did not come to an end."
    )
  }
  stored <- stats::setNames(lapply(.Call(cpp_weights_values, weights, names), c), basename(names))
  if (!identical(stored$format_version, 1)) {
    abort_as("data_loss", c(
      "This ensemble has format version {stored$format_version}, and this package reads up to 1.",
      i = "It was saved by a newer tenterhook."
    ))
  }
  if (length(stored$members) != 3 * length(model$members)) {
    abort_as("checkpoint_mismatch", "The trained weights belong to an ensemble of other members.")
  }
  cells <- matrix(stored$members, 3)
  stored$members <- list(
    member = names(model$members), loss = replace(cells[2, ], cells[1, ] == 0, NA),
    weight = cells[3, ]
  )
  stored
}

write_mixture <- function(weights, ...) {
  values <- list(...)
  for (name in names(values)) {
    .Call(cpp_weights_insert, weights, paste0("ensemble/", name), array(values[[name]]))
  }
}

#' @rawNamespace S3method(build_spec, tenterhook_ensemble_model, build_ensemble_spec)
build_ensemble_spec <- function(model, batch, config) {
  if (batch$mode == "train") {
    # The members have graphs of their own, and the engine gives this one the mean of their losses.
    loss <- placeholder("float64", integer(), "members/loss")
    return(estimator_spec("train", loss = loss, train_op = op_group()))
  }
  mixture <- read_mixture(model, batch$weights)
  is_kept <- mixture$members$weight > 0
  features <- batch_features(batch, model$keys)
  terms <- Map(function(member, name, weight) {
    resolved <- resolve_columns(member$columns, features)
    member$columns <- resolved$columns
    member <- with_engine_response(member, batch$blueprint)
    logits <- member_logits(member, resolved$tensors, member_prefixes(model, name), batch$weights)
    Reduce(`+`, logits) * (mixture$scale * weight / length(logits))
  }, model$members[is_kept], names(model$members)[is_kept], mixture$members$weight[is_kept])
  logits <- Reduce(`+`, terms) + mixture$shift
  model$columns <- list()
  build_canned_spec(model, batch, function(model, features, targets) {
    .Call(cpp_head_spec, current_graph(), model, batch$mode, logits, targets)
  })
}

#' @rawNamespace S3method(take_up_weights, tenterhook_ensemble_model, start_ensemble)
start_ensemble <- function(model, object) {
  if (!is.null(model[["training"]])) return(NextMethod())
  abort_argument(c(
    "An ensemble can be trained only by {.fn fit}, which starts afresh.",
    i = if (!model$is_auto) "For one network that can be trained on, state {.arg hidden_units}."
  ))
}

#' @rawNamespace S3method(with_driver_input, tenterhook_ensemble_model, with_members)
with_members <- function(model, run) c(run, model$training)

#' @rawNamespace S3method(rescale_logits, tenterhook_ensemble_model, rescale_mixture)
rescale_mixture <- function(model, object, session, factor, shift) {
  old <- read_mixture(model, weights_of(object))
  write_mixture(weights_of(object), scale = old$scale * factor, shift = old$shift * factor + shift)
}

#' @rawNamespace S3method(describe_progress, tenterhook_ensemble_model, describe_mixture)
describe_mixture <- function(model, object, steps) {
  if (is.null(stored_values(object, "ensemble/members"))) return(NextMethod())
  members <- read_mixture(model, weights_of(object))$members
  if (!model$is_auto) {
    return(cli::format_inline("Model is the mean of {model$origin$folds} network{?s}."))
  }
  kept <- toString(members$member[members$weight > 0])
  paste0("Model mixes ", kept, cli::format_inline(", from {model$origin$folds} fold{?s}."))
}

#' @rawNamespace S3method(summarise_weights, tenterhook_ensemble_model, summarise_members)
summarise_members <- function(model, object) {
  shapes <- .Call(cpp_weights_shapes, weights_of(object))
  is_counted <- grepl("/(kernel|bias|input_scales|[a-z_]*weights|values)$", names(shapes)) &
    !startsWith(as.character(names(shapes)), "ensemble/")
  result <- list(layers = layer_table(list()), size = sum(vapply(shapes[is_counted], prod, 0)))
  if (trained_steps(object) == 0) return(result)
  mixture <- read_mixture(model, weights_of(object))
  members <- mixture$members
  losses <- format(c(members$loss, mixture$loss), digits = 4)
  losses[is.na(c(members$loss, 0))] <- "not trained"
  rows <- paste(
    format(c("Member", members$member, "The mix")),
    format(c("Held-out loss", losses), justify = "right"),
    format(c("Weight", sprintf("%.2f", members$weight), ""), justify = "right"), sep = "  "
  )
  c(result, list(lines = c("", trimws(rows, "right"))))
}

#' @rawNamespace S3method(tidy_weights, tenterhook_ensemble_model, tidy_members)
tidy_members <- function(model, object, level) {
  tibble::as_tibble(read_mixture(model, weights_of(object))$members)
}
