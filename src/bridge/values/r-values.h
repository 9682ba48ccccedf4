#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/tensor_archive.h"
#include "nn/recipe.h"
#include "bridge/values/r-object.h"

// Plain R values (strings, numbers, named lists) to and from C++. Strings are UTF-8 on this side.

namespace tenterhook {

RObject r_string(const std::string& string);
RObject r_strings(const Strings& strings, cetype_t encoding = CE_UTF8);
/// Outside Windows a path is bytes, which R must not translate in any locale.
RObject r_paths(const Strings& paths);
RObject r_number(double number);
RObject r_numbers(const std::vector<double>& numbers);

Strings as_strings(SEXP x);
std::string as_string(SEXP x);
double as_number(SEXP x);
int64_t as_integer(SEXP x);
bool as_flag(SEXP x);
/// The same for a flag that may be NULL, which is false.
inline bool is_set(SEXP x) { return !Rf_isNull(x) && as_flag(x); }
/// Points into a raw vector.
std::string_view as_bytes(SEXP x);
/// `NA` becomes kUnknown, which is -1.
Integers as_integers(SEXP x);
std::optional<double> as_optional_number(SEXP x);
std::optional<int64_t> as_optional_integer(SEXP x);

/// The elements of a list, or none for NULL.
std::vector<SEXP> as_elements(SEXP list);
/// The names of a vector's elements, empty where there are none.
Strings names_of(SEXP x);
/// The element of a list called `name`, or NULL.
SEXP field(SEXP list, const char* name);

/// A named list as settings. Logicals and integers become integers, a plain double a number, and a
/// double array a float64 tensor. NULL is left out.
Attrs as_attrs(SEXP list);
/// From `list(kind, settings)`.
Recipe as_recipe(SEXP list);

/// A named list of plain vectors, each as the dtype that holds it exactly, and back.
NamedTensors as_named_tensors(SEXP list);
RObject r_named_tensors(const NamedTensors& tensors);

/// Builds a list, keeping each element from the collector.
class RList {
 public:
  [[gnu::noinline]] RList& add(std::string_view name, SEXP value);
  RList& add(SEXP value) { return add("", value); }
  RObject finish() const;

 private:
  Strings names_;
  std::vector<RObject> values_;
};

}  // namespace tenterhook
