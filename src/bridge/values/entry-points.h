#pragma once

#include <R_ext/Rdynload.h>

#include <initializer_list>
#include <type_traits>
#include <vector>

#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"

// The functions that R reaches with .Call(). Their arguments and results are SEXP, bool or numbers,
// and one that returns void gives NULL.

namespace tenterhook {

/// Adds some functions to those that are registered when the package is loaded.
struct EntryPoints {
  EntryPoints(std::initializer_list<R_CallMethodDef> entries) {
    all().insert(all().end(), entries);
  }

  static std::vector<R_CallMethodDef>& all() {
    static std::vector<R_CallMethodDef> entries;
    return entries;
  }
};

template <typename T>
struct Argument {
  using InR = SEXP;

  static T from(SEXP x) {
    if constexpr (std::is_same_v<T, SEXP>) {
      return x;
    } else {
      return static_cast<T>(as_number(x));
    }
  }
};

template <auto function, typename Result, typename... Parameters>
SEXP call_entry(typename Argument<Parameters>::InR... arguments) {
  return called_from_r([&]() -> SEXP {
    const auto call = [&] { return function(Argument<Parameters>::from(arguments)...); };
    if constexpr (std::is_void_v<Result>) {
      call();
      return R_NilValue;
    } else if constexpr (std::is_same_v<Result, bool>) {
      return Rf_ScalarLogical(call());
    } else if constexpr (std::is_same_v<Result, SEXP>) {
      return call();
    } else {
      return r_number(call());
    }
  });
}

template <auto function, typename Result, typename... Parameters>
R_CallMethodDef describe_entry(const char* name, Result (* /*signature*/)(Parameters...)) {
  // R stores every function under one type. Going through void (*)() says that this is meant.
  const auto erased = reinterpret_cast<void (*)()>(&call_entry<function, Result, Parameters...>);
  return {name, reinterpret_cast<DL_FUNC>(erased), sizeof...(Parameters)};
}

}  // namespace tenterhook

#define ENTRY(function) tenterhook::describe_entry<function>(#function, function)
