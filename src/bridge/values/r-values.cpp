#include "bridge/values/r-values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/convert.h"
#include "io/unicode.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-calls.h"

namespace tenterhook {

RObject r_strings(const Strings& strings, cetype_t encoding) {
  return r_protect([&] {
    SEXP result = PROTECT(Rf_allocVector(STRSXP, static_cast<R_xlen_t>(strings.size())));
    for (R_xlen_t i = 0; i < XLENGTH(result); ++i) {
      SET_STRING_ELT(result, i, Rf_mkCharCE(strings[i].c_str(), encoding));
    }
    UNPROTECT(1);
    return result;
  });
}

RObject r_paths(const Strings& paths) {
#ifdef _WIN32
  return r_strings(paths);
#else
  return r_strings(paths, CE_NATIVE);
#endif
}

RObject r_string(const std::string& string) { return r_strings({string}); }

RObject r_number(double number) {
  return r_protect([number] { return Rf_ScalarReal(number); });
}

RObject r_numbers(const std::vector<double>& numbers) {
  return r_array(
      Tensor::from_values(DType::kFloat64, {static_cast<int64_t>(numbers.size())}, numbers));
}

Strings as_strings(SEXP x) {
  if (Rf_isNull(x)) return {};
  require(TYPEOF(x) == STRSXP, "Expected a character vector, not ", Rf_type2char(TYPEOF(x)), ".");
  Strings strings;
  strings.reserve(XLENGTH(x));
  for (R_xlen_t i = 0; i < XLENGTH(x); ++i) {
    SEXP string = ALTREP(x) == 0 ? STRING_ELT(x, i) : nullptr;
    if (string == nullptr) r_protect([&] { return string = STRING_ELT(x, i); });
    const char* letters = CHAR(string);
    // As in R's as_utf8(), text that declares no encoding is UTF-8 if it can be.
    const cetype_t encoding = Rf_getCharCE(string);
    if (encoding == CE_LATIN1 || (encoding == CE_NATIVE && !is_utf8(letters))) {
      r_protect([&] {
        letters = Rf_translateCharUTF8(string);
        return R_NilValue;
      });
    }
    strings.emplace_back(letters);
  }
  return strings;
}

std::string as_string(SEXP x) {
  require(Rf_xlength(x) == 1, "Expected one string, not ", Rf_xlength(x), ".");
  return as_strings(x).front();
}

double as_number(SEXP x) {
  require(Rf_isNumeric(x) && XLENGTH(x) == 1, "Expected one number.");
  return Rf_asReal(x);
}

int64_t as_integer(SEXP x) { return convert<int64_t>(as_number(x)); }

bool as_flag(SEXP x) { return as_integer(x) != 0; }

std::string_view as_bytes(SEXP x) {
  require(TYPEOF(x) == RAWSXP, "Expected a raw vector, not ", Rf_type2char(TYPEOF(x)), ".");
  return {reinterpret_cast<const char*>(RAW(x)), static_cast<size_t>(XLENGTH(x))};
}

Integers as_integers(SEXP x) {
  if (Rf_isNull(x)) return {};
  Integers integers;
  for (const double value : as_tensor(x, DType::kFloat64).values()) {
    integers.push_back(std::isnan(value) ? kUnknown : convert<int64_t>(value));
  }
  return integers;
}

std::optional<double> as_optional_number(SEXP x) {
  return Rf_isNull(x) ? std::nullopt : std::optional(as_number(x));
}

std::optional<int64_t> as_optional_integer(SEXP x) {
  return Rf_isNull(x) ? std::nullopt : std::optional(as_integer(x));
}

std::vector<SEXP> as_elements(SEXP list) {
  require(Rf_isNewList(list), "Expected a list, not ", Rf_type2char(TYPEOF(list)), ".");
  std::vector<SEXP> elements(Rf_xlength(list));
  for (R_xlen_t i = 0; i < Rf_xlength(list); ++i) elements[i] = VECTOR_ELT(list, i);
  return elements;
}

Strings names_of(SEXP x) {
  Strings names = as_strings(Rf_getAttrib(x, R_NamesSymbol));
  names.resize(Rf_xlength(x));
  return names;
}

SEXP field(SEXP list, const char* name) {
  require(Rf_isNewList(list), "Expected a list, not ", Rf_type2char(TYPEOF(list)), ".");
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) {
    if (std::strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  return R_NilValue;
}

Attrs as_attrs(SEXP list) {
  const std::vector<SEXP> values = as_elements(list);
  const Strings names = names_of(list);
  Attrs attrs;
  for (size_t i = 0; i < values.size(); ++i) {
    SEXP value = values[i];
    if (TYPEOF(value) == STRSXP) {
      attrs.set({names[i], as_strings(value)});
    } else if (TYPEOF(value) == REALSXP && Rf_isArray(value)) {
      attrs.set({names[i], as_tensor(value, DType::kFloat64)});
    } else if (TYPEOF(value) == REALSXP) {
      attrs.set({names[i], as_number(value)});
    } else if (!Rf_isNull(value)) {
      attrs.set({names[i], as_integers(value)});
    }
  }
  return attrs;
}

Recipe as_recipe(SEXP list) {
  return {as_string(field(list, "kind")), as_attrs(field(list, "settings"))};
}

NamedTensors as_named_tensors(SEXP list) {
  const Strings names = names_of(list);
  NamedTensors tensors;
  size_t next = 0;
  for (SEXP x : as_elements(list)) {
    const DType whole = TYPEOF(x) == LGLSXP ? DType::kBool : DType::kInt32;
    tensors[names[next++]] = TYPEOF(x) == STRSXP
                                 ? Tensor::from_strings(as_strings(x))
                                 : as_tensor(x, TYPEOF(x) == REALSXP ? DType::kFloat64 : whole);
  }
  return tensors;
}

RObject r_named_tensors(const NamedTensors& tensors) {
  RList list;
  for (const auto& [name, tensor] : tensors) list.add(name, r_array(tensor));
  return list.finish();
}

RList& RList::add(std::string_view name, SEXP value) {
  values_.emplace_back(value);
  names_.emplace_back(name);
  return *this;
}

RObject RList::finish() const {
  const bool is_named =
      std::any_of(names_.begin(), names_.end(), [](const auto& name) { return !name.empty(); });
  const RObject names = is_named ? r_strings(names_) : RObject();
  return r_protect([&] {
    SEXP list = PROTECT(Rf_allocVector(VECSXP, static_cast<R_xlen_t>(values_.size())));
    for (R_xlen_t i = 0; i < XLENGTH(list); ++i) SET_VECTOR_ELT(list, i, values_[i]);
    Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(1);
    return list;
  });
}

}  // namespace tenterhook
