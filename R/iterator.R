#' Take batches by hand
#'
#' An iterator gives an input's batches one at a time, as tensors. After the last,
#' asking for another is an error of class `tenterhook_out_of_range`, which ends
#' [run_steps()] quietly.
#'
#' In [eager mode][executing_eagerly], and in a hook or a callback, each call of
#' `next_batch()` takes a batch. In a graph, call it once: each run that needs its tensors
#' then takes a batch, without entering R.
#'
#' Labels arrive as ids, by a factor's levels or by the sorted words of this input alone. So
#' that two iterators agree, give them factors with the same levels.
#'
#' @param input A function from [input_fn()], with no missing numbers or labels. Its
#'   shuffling follows `set.seed()`.
#' @param iterator An iterator, or what [predict()][predict.tenterhook_estimator] returns with
#'   `as_iterable = TRUE`.
#' @returns `as_iterator()` returns an iterator. `next_batch()` returns a list of
#'   `features` and `labels`, as a [model function][estimator] gets them.
#' @examples
#' iterator <- as_iterator(input_fn(mpg ~ wt + hp, data = mtcars, batch_size = 3, shuffle = FALSE))
#' batch <- next_batch(iterator)
#' batch$features$wt
#' as.array(batch$labels)
#' @export
as_iterator <- function(input) {
  input <- resolve_input(input, NULL, "input")
  collect_garbage_if_grown()
  if (is_stream(input)) input <- survey_stream(input, learns_levels = TRUE)
  model <- custom_model(NULL, NULL)
  blueprint <- with_input_rows(input, learn_blueprint(model, input, "train"))
  views <- lapply(value_views(model, input, blueprint, "train"), `[[<-`, "must_be_complete", TRUE)
  # Vocabularies and hashes see a factor's labels, not the codes that its tensor holds.
  factors <- as.character(names(Filter(is.factor, input$features)))
  views <- c(views, lapply(factors, new_view, "words", type = "string"))
  columns <- with_input_rows(input, apply_blueprint(blueprint, views, input))
  with_input_rows(input, check_columns(columns, "train"))
  table <- table_of(input, columns, blueprint, "train")
  handle <- .Call(cpp_iterator_new, columns, table, if (input$shuffle) draw_seed() else 0)
  parts <- list(
    features = names(input$features), has_labels = length(input$response) > 0, factors = factors,
    levels = blueprint$labels$levels
  )
  new_object(
    list(.handle = handle, .parts = parts, .total = count_batches(input)), "tenterhook_iterator"
  )
}

#' @rdname as_iterator
#' @export
next_batch <- function(iterator) {
  check_given(iterator)
  if (inherits(iterator, "tenterhook_predictions")) return(iterator())
  check_inherits(iterator, "tenterhook_iterator", "an iterator from `as_iterator()`")
  is_building <- !executing_eagerly() && !.Call(cpp_graph_info, current_graph())$finalized
  tensors <- if (is_building) read_batch(iterator) else .Call(cpp_iterator_next, iterator$.handle)
  parts <- iterator$.parts
  count <- length(parts$features)
  features <- tensors[seq_len(count)]
  names(features) <- parts$features
  for (i in seq_along(parts$factors)) {
    attr(features[[parts$factors[[i]]]], "labels") <- tensors[[count + parts$has_labels + i]]
  }
  list(features = new_features(features), labels = if (parts$has_labels) tensors[[count + 1]])
}

read_batch <- function(iterator) {
  notes <- the$graph$.notes
  if (!is.null(notes$batch)) {
    abort_argument("An estimator or a trainer loads its own batches, so it can't use an iterator.")
  }
  read <- .Call(cpp_iterator_read, iterator$.handle, current_graph())
  notes$batch_reads <- c(notes$batch_reads, list(read$handle))
  read$tensors
}

#' @export
print.tenterhook_iterator <- function(x, ...) {
  taken <- format_count(.Call(cpp_iterator_batches, x$.handle))
  total <- if (is.finite(x$.total)) paste("of", format_count(x$.total))
  print_summary("iterator", format_settings(list(
    features = x$.parts$features, labels = x$.parts$levels,
    "batches taken" = paste(c(taken, total), collapse = " ")
  )))
  invisible(x)
}
