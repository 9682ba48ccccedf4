# A formula's term as a checkpoint holds it: its code as text, the `columns` that it reads, and the
# `constants` that it names. A file can't be trusted, so code from one is evaluated only if it calls
# nothing but the functions below. None of them takes a function, or touches anything outside R.

term_functions <- list(
  base = c(
    "(", "+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "!", "&", "|", ":",
    "%in%", "[", "I", "c", "cbind", "abs", "sign", "sqrt", "exp", "expm1", "log", "log2", "log10",
    "log1p", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh",
    "acosh", "atanh", "floor", "ceiling", "round", "signif", "trunc", "pmin", "pmax", "ifelse",
    "is.na", "is.finite", "as.numeric", "as.double", "as.integer", "as.logical", "as.character",
    "as.factor", "as.ordered", "factor", "ordered", "interaction", "cut", "findInterval", "scale",
    "paste", "paste0", "substr", "tolower", "toupper", "trimws", "nchar", "startsWith", "endsWith",
    "weekdays", "months", "quarters", "rowSums", "rowMeans"
  ),
  stats = c("offset", "poly", "polym", "relevel", "plogis", "qlogis", "pnorm", "qnorm"),
  splines = c("ns", "bs"),
  survival = "Surv",
  tenterhook = "calendar_part"
)

# Returns the listed function that a call's head stands for, or NULL.
listed_function <- function(head) {
  package <- if (is_call(head, "::", n = 2)) as.character(head[[2]])
  name <- if (is.symbol(head)) head else if (!is.null(package)) head[[3]]
  is_listed <- vapply(term_functions, function(names) isTRUE(as.character(name) %in% names), NA)
  home <- names(which(is_listed))
  is_usable <- length(home) == 1 && identical(package %||% home, home)
  if (!is_usable || !requireNamespace(home, quietly = TRUE)) return(NULL)
  getExportedValue(home, as.character(name))
}

# Returns the head of every call in some code. Deep nesting gives a head that is never listed.
call_heads <- function(code, depth = 1) {
  if (!is.call(code)) return(list())
  if (depth > 40) return(list(NULL))
  inner <- lapply(Filter(is.call, as.list(code)[-1]), call_heads, depth + 1)
  c(list(code[[1]]), unlist(inner, recursive = FALSE))
}

# Returns NULL for a term that can't be stored, whose column new data must then have.
source_of_term <- function(term) {
  code <- term$code
  code[names(term$learned$arguments)] <- NULL
  is_listed <- vapply(call_heads(code), function(head) {
    listed <- listed_function(head)
    own <- if (is.symbol(head)) get0(as.character(head), term$environment, "function") else listed
    !is.null(listed) && identical(own, listed)
  }, NA)
  if (!all(is_listed)) return(NULL)
  names <- setdiff(variables_in(code), term$columns)
  constants <- mget(names, term$environment, inherits = TRUE, ifnotfound = list(identity))
  is_plain <- function(x) {
    typeof(x) %in% c("logical", "integer", "double", "character") &&
      all(names(attributes(x)) %in% c("names", "dim"))
  }
  if (!all(vapply(constants, is_plain, NA))) return(NULL)
  text <- deparse1(code, control = c("keepInteger", "keepNA", "digits17"))
  list(text = text, columns = term$columns, constants = constants)
}

# Returns NULL unless the source is well formed, and all its functions are listed.
term_of_source <- function(source) {
  is_usable <- is.list(source) && is_string(source$text) && nchar(source$text, "bytes") < 1e5 &&
    is.character(source$columns) && is_named2(source$constants)
  code <- if (is_usable) tryCatch(str2lang(source$text), error = function(error) NULL)
  if (!is.call(code)) return(NULL)
  heads <- call_heads(code)
  functions <- lapply(heads, listed_function)
  if (any(vapply(functions, is.null, NA))) return(NULL)
  if (!all(variables_in(code) %in% c(source$columns, names(source$constants)))) return(NULL)
  is_bare <- vapply(heads, is.symbol, NA)
  known <- stats::setNames(functions[is_bare], vapply(heads[is_bare], as.character, ""))
  functions <- list2env(c(known, list(`::` = `::`)), parent = emptyenv())
  environment <- list2env(as.list(source$constants), parent = functions)
  list(code = code, environment = environment, columns = source$columns)
}
