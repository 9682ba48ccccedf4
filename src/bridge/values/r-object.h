#pragma once

// R's C interface, under its `Rf_` names alone.
#ifndef R_NO_REMAP
#define R_NO_REMAP
#endif
#include <Rinternals.h>

namespace tenterhook {

/// An R value, which R's collector leaves alone for as long as this object lives. Use it only on
/// R's own thread.
class RObject {
 public:
  RObject() = default;
  RObject(SEXP value);
  RObject(const RObject& other) : RObject(other.value_) {}
  RObject(RObject&& other) noexcept;
  RObject& operator=(RObject other) noexcept;
  ~RObject();

  operator SEXP() const { return value_; }

 private:
  SEXP value_ = R_NilValue;
  /// The value's cell in the list of preserved values.
  SEXP token_ = R_NilValue;
};

}  // namespace tenterhook
