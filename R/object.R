# An environment whose members are read with `$` and can't be changed. `active` are computed when
# read. An IDE reads them too, at any time, so they never fail: one that has no value gives NULL,
# which `$` turns into an error with the message `why_absent`.
new_object <- function(members, class, active = list(), why_absent = NULL) {
  object <- list2env(members, parent = emptyenv())
  for (name in names(active)) makeActiveBinding(name, active[[name]], object)
  class(object) <- c(class, "tenterhook_object")
  attr(object, "why_absent") <- why_absent
  lockEnvironment(object, bindings = TRUE)
  object
}

#' @export
`$.tenterhook_object` <- function(x, name) {
  member <- .subset2(x, name)
  if (is.null(member)) {
    if (name %in% names(x)) abort_as("unavailable", attr(x, "why_absent"))
    abort_as("not_found", c("There is no member {.code {name}}.", i = "Use {.or {.code {ls(x)}}}."))
  }
  member
}

#' @rawNamespace S3method("$<-", tenterhook_object, refuse_to_set_member)
refuse_to_set_member <- function(x, name, value) {
  abort_argument("The member {.code {name}} can't be set.")
}
