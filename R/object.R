# An environment whose members are read with `$` and can't be changed. `active` are computed when
# read.
new_object <- function(members, class, active = list()) {
  object <- list2env(members, parent = emptyenv())
  for (name in names(active)) makeActiveBinding(name, active[[name]], object)
  class(object) <- c(class, "tenterhook_object")
  lockEnvironment(object, bindings = TRUE)
  object
}

# No member is NULL, so NULL means a misspelt name.
#' @export
`$.tenterhook_object` <- function(x, name) {
  member <- .subset2(x, name)
  if (is.null(member)) {
    abort_as("not_found", c("There is no member {.code {name}}.", i = "Use {.or {.code {ls(x)}}}."))
  }
  member
}

#' @rawNamespace S3method("$<-", tenterhook_object, refuse_to_set_member)
refuse_to_set_member <- function(x, name, value) {
  abort_argument("The member {.code {name}} can't be set.")
}
