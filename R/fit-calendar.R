# The calendar parts that fit() adds to dates and times. Each is a term, as if the formula had it,
# so that everything that reads new data computes it. Only a pass over all the rows tells which
# parts are worth having, so the input gets them all, and the profiles leave out the others.

# Returns those of the features' `keys` that give their parts to the model, if they are dates.
keys_to_expand <- function(model, keys) UseMethod("keys_to_expand")

#' @export
keys_to_expand.default <- function(model, keys) keys

# A linear model is the one that its formula states, as in lm().
#' @rawNamespace S3method(keys_to_expand, tenterhook_network_model, network_keys_to_expand)
network_keys_to_expand <- function(model, keys) if (!is_linear(model)) keys

# The parts of a feature would get around a constraint on the feature.
#' @rawNamespace S3method(keys_to_expand, tenterhook_tree_model, unconstrained_keys)
unconstrained_keys <- function(model, keys) {
  monotone <- model$settings$monotone
  named <- c(names(monotone)[monotone != 0], unlist(model$settings$interactions))
  setdiff(keys, as_utf8(as.character(named)))
}

# Returns the input of the rows in `data`, with the parts among its features. Its `calendar` has,
# for each part, the `key` of the feature that it comes from and the length of its `cycle` in the
# units of that feature.
with_calendar_parts <- function(input, model, data) {
  if (!identical(model$keys, character())) return(input)
  is_dated <- function(x) inherits(x, c("Date", "POSIXt")) && is.null(dim(x))
  for (key in keys_to_expand(model, names(Filter(is_dated, input$features)))) {
    zone <- zone_of(input$features[[key]])
    parts <- if (is.null(zone)) parts_of_dates else names(calendar_cycles)
    names(parts) <- paste0(parts, "(", key, ")")
    parts <- parts[!names(parts) %in% c(names(input$features), names(input$response), names(data))]
    source <- input$terms[[key]] %||% list(code = as.symbol(key))
    terms <- lapply(parts, function(part) {
      code <- as.call(c(quote(tenterhook::calendar_part), source$code, part, zone))
      new_term(code, data, source$environment)
    })
    input <- with_computed_features(input, terms, data)
    input$calendar[names(parts)] <- lapply(parts, function(part) {
      list(key = key, cycle = calendar_cycles[[part]] * if (is.null(zone)) 1 else 86400)
    })
  }
  input
}

# Returns the zone in which R displays some times, or NULL for dates.
zone_of <- function(x) {
  if (inherits(x, "Date")) return(NULL)
  zone <- attr(x, "tzone")[1]
  # Sys.timezone() passes on the complaints of the system's tools, and then finds another way.
  if (!is_string(zone)) zone <- suppressWarnings(Sys.timezone())
  if (is_known_zone(zone)) unname(zone) else "UTC"
}

# Within one cycle a part says no more than the date itself, and would mislead in the next cycle.
without_idle_parts <- function(profiles, calendar) {
  span_of <- function(profile) {
    extremes <- profile$lanes[[1]]$extremes
    if (length(extremes) == 0) 0 else diff(range(extremes))
  }
  varies <- function(profile) {
    if (is.null(profile$tally)) return(span_of(profile) > 0)
    sum(sum_tally(profile$tally)$counts > 1) > 1
  }
  is_idle <- vapply(names(calendar), function(name) {
    part <- calendar[[name]]
    span_of(profiles[[part$key]]) <= part$cycle || !varies(profiles[[name]])
  }, NA)
  profiles[!names(profiles) %in% names(calendar)[is_idle]]
}
