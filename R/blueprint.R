# A blueprint is what a model has learned of its input. It is plain data that nothing changes in
# place, and every table, stream, predictor and export is read through it.

# * `features` and `labels` say what kind of values each column held: see describe_feature(). The
#   labels also have their `keys` in the input, `names`, and what learn_levels() gives.
# * `prototypes` give each feature's type and shape, from which an export makes its inputs.
# * `terms` compute a formula's columns, and `term_settings` are the part of them that was learned.
#   `term_sources` are their code as text, where a checkpoint can hold that.
# * `vocabularies` are those that the feature columns left to the data, and `fingerprints` identify
#   every vocabulary that the model was trained with. `expected` has the other words that
#   are no surprise, or TRUE if none is. All three are named by key.
# * `respells` is whether text such as "1e+05" is the category 100000. It is not for a model that
#   was trained before this was so.
new_blueprint <- function(features, prototypes, labels = NULL, terms = NULL, term_settings = NULL,
                          vocabularies = list(), fingerprints = list(), respells = FALSE) {
  list(
    features = features, prototypes = prototypes, labels = labels, terms = terms,
    term_settings = term_settings, term_sources = drop_null(lapply(terms, source_of_term)),
    vocabularies = vocabularies, fingerprints = fingerprints, expected = list(), respells = respells
  )
}

# Learns all but the vocabularies, which with_vocabularies() adds.
learn_blueprint <- function(model, input, mode) {
  features <- with_code_numbers(input$features[model$keys %||% names(input$features)], model)
  given <- if (mode != "infer") input$response
  labels <- if (length(given) > 0) {
    c(learn_levels(model$response, column_of_labels(model$response, input)), list(
      keys = names(given), names = colnames(given[[1]]) %||% names(given),
      is_logical = is.logical(given[[1]]),
      time_unit = if (length(given) == 1) time_unit_of(given[[1]])
    ))
  }
  if (mode == "train") warn_of_unstable_terms(input)
  new_blueprint(
    lapply(features, describe_feature), vapply(features, prototype_of, "", USE.NAMES = FALSE),
    labels, input$terms, if (length(input$terms) > 0) lapply(input$terms, `[[`, "learned"),
    respells = TRUE
  )
}

# A term holds code and an environment, which can't go into a checkpoint or to another rank.
without_code <- function(blueprint) if (!is.null(blueprint)) replace(blueprint, "terms", list(NULL))

# Returns the `input` as the model reads it, its encoded `columns`, and the `blueprint`, which is
# learned now if it is NULL.
read_input <- function(model, input, blueprint, mode) {
  if (mode != "infer" && input$rows == 0) abort_data("The input has no rows.")
  check_has_columns(model)
  check_offsets(model, input)
  input <- with_input_rows(input, with_learned_terms(input, blueprint$term_settings))
  input <- with_input_rows(input, with_calendar_features(input, model$keys, blueprint$terms))
  input <- with_sparse_columns(input, c(model$keys, model$weight_column$key))
  if (is_stream(input)) {
    keys <- if (!is.null(model$keys)) c(model$keys, model$weight_column$key)
    input <- survey_stream(
      narrow_stream(input, keys, has_response = mode != "infer"),
      learns_levels = is.null(blueprint), knows_response = !is.null(model$response$vocabulary)
    )
  }
  check_has_features(model$keys, names(input$features))
  with_input_rows(input, {
    is_first <- is.null(blueprint) && mode == "train"
    blueprint <- blueprint %||% learn_blueprint(model, input, mode)
    terms <- c(blueprint$terms, input$terms)
    blueprint["terms"] <- list(terms[!duplicated(names(terms))])
    leaves <- categorical_leaves(model$columns)
    columns <- apply_blueprint(blueprint, value_views(model, input, blueprint, mode), input)
    if (is_first) warn_of_coarse_labels(columns[["labels"]])
    if (length(leaves) > 0) {
      views <- lapply(leaves, category_view)
      categories <- apply_blueprint(blueprint, unique(views), input)
      places <- match(view_ids(views), view_ids(unique(views)))
      trained <- blueprint$fingerprints
      blueprint <- with_vocabularies(blueprint, leaves, categories[places], input, mode, trained)
      columns <- c(columns, with_listed_words(categories, places, leaves, blueprint, trained))
    }
    list(input = input, columns = columns, blueprint = blueprint)
  })
}

# A view says how one of the engine's columns is made from the input's column `key`. Its `form` is
# one of the cases in apply_blueprint(), and `...` are the settings of that form.
new_view <- function(key, form, ..., must_be_complete = FALSE) {
  list(key = key, form = form, must_be_complete = must_be_complete, ...)
}

label_view <- function(response) {
  new_view("", "labels", response = response, must_be_complete = TRUE)
}

# `source_of(key)` gives the input's name for a feature that the column knows by `key`.
category_view <- function(column, source_of = identity) {
  key <- source_of(column$key)
  switch(column$kind,
    raw = new_view(key, "raw"),
    weighted = new_view(
      key, "weights", partner = unlist(lapply(column$column[["key"]], source_of)),
      must_be_complete = TRUE, scale = column[["scale"]]
    ),
    identity = new_view(
      key, "ids", num_buckets = as.double(column$num_buckets),
      has_default = !is.null(column$default_value)
    ),
    new_view(key, "words", type = column$type)
  )
}

# The scales of a sparse matrix follow from its key, and would take long to spell out.
view_ids <- function(views) {
  vapply(views, function(view) fingerprint_text(as.character(view[names(view) != "scale"])), "")
}

# Tells the views of values what numeric feature columns declare of them. A value that `is_read`
# must be there, unless every such column has a default for it.
with_numeric_columns <- function(views, numeric, is_read) {
  places <- match(column_keys_of(numeric), column_keys_of(views))
  is_required <- rep_len(is_read, length(views))
  has_default <- vapply(numeric, function(column) !is.null(column$default_value), NA)
  is_required[setdiff(places[has_default], c(places[!has_default], NA))] <- FALSE
  for (i in seq_along(views)) {
    views[[i]][c("must_be_complete", "can_have_default")] <- list(is_required[[i]], TRUE)
  }
  for (i in which(!is.na(places))) {
    place <- places[[i]]
    view <- views[[place]]
    view$declared_dtypes <- c(view$declared_dtypes, numeric[[i]]$dtype)
    view$largest <- min(view$largest, largest_value(numeric[[i]]))
    view$limits <- view$limits %||% drop_null(unclass(numeric[[i]])[c("lowest", "highest")])
    views[[place]] <- view
  }
  views
}

# Returns the engine's column for each view of an input. check_columns() finishes checking them.
apply_blueprint <- function(blueprint, views, input) {
  keys <- column_keys_of(views)
  respells <- isTRUE(blueprint$respells)
  byte_keys <- names(blueprint$features)[startsWith(as.character(blueprint$prototypes), "raw")]
  Map(function(view, key, x, known) {
    if (view$form %in% c("words", "raw")) check_same_spelling(x, view, known, byte_keys)
    x <- conform_feature(x, key, known)
    if (!is.null(known) && !knows_labels(known) && view$form != "words") {
      x <- codes_as_numbers(x, key)
    }
    column <- switch(view$form,
      values = encode_column(x, key, known, view$dtype, respells = respells),
      words = view_known_words(x, key, view$type, known, respells),
      raw = view_raw(x, key, known, respells),
      ids = view_identity(x, key, known, view),
      weights = view_weights(x, key, input$features[view$partner], view$scale),
      case_weights = view_case_weights(x, key, view$dtype),
      labels = encode_labels(
        view$response, column_of_labels(view$response, input), blueprint$labels
      )
    )
    c(column, list(view = view))
  }, views, keys, input$features[keys], as.list(blueprint$features)[keys])
}

# Returns the columns of a stream's `window`, in the types and shapes of those that were `declared`.
encode_window <- function(window, blueprint, declared, mode) {
  columns <- apply_blueprint(blueprint, lapply(declared, `[[`, "view"), window)
  check_columns(Map(conform_column, columns, declared), mode)
}
