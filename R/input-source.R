# A feature column finds out only while the model is built how it must see its input. So a feature
# can lead back to a `source`: its R `values`, what the model first saw of it, and a way to `view()`
# it, which gives a `tensor` and its engine `column`.

new_source <- function(name, values, known, declare) {
  views <- list()
  view <- function(id, encode) {
    if (is.null(views[[id]])) {
      column <- encode(values)
      column$encode <- encode
      views[[id]] <<- list(column = column, tensor = declare(column))
    }
    views[[id]]
  }
  structure(
    list(name = name, values = values, known = known, view = view), class = "tenterhook_source"
  )
}

# NULL for a tensor that was computed or fed.
source_of <- function(feature, name) {
  if (is_tensor(feature)) return(attr(feature, "source"))
  if (inherits(feature, "tenterhook_source")) return(feature)
  new_source(name, feature, NULL, column_constant)
}

column_constant <- function(column) {
  values <- if (is.array(column$values)) column$values else array(column$values)
  if (column$dtype == "string") {
    return(cpp_string_constant(current_graph(), values, column$dictionary))
  }
  if (column$dtype == "int32") values[is.na(values)] <- -2L
  constant(values, column$dtype)
}

# The `features` of a run: `tensors`, each linked to its source, and the sources of the other
# `keys`. The views that the model asks for join the run's batch, and gather in the environment
# `late`.
link_sources <- function(tensors, input, keys, schema, graph, late) {
  declare <- function(column) {
    batch <- cpp_batch_declare(graph$.handle, list(column))
    late$columns <- c(late$columns, list(column))
    late$batches <- c(late$batches, list(batch$handle))
    late$tensors <- c(late$tensors, batch$tensors)
    batch$tensors[[1]]
  }
  positions <- match(keys, names(tensors))
  features <- Map(function(name, values, known, position) {
    source <- new_source(name, values, known, declare)
    if (is.na(position)) source else `attr<-`(tensors[[position]], "source", source)
  }, keys, input$features[keys], schema$features[match(keys, names(schema$features))], positions)
  stats::setNames(features, keys)
}
