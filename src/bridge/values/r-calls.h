#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/host.h"
#include "bridge/values/r-object.h"

// The only way from C++ back into R. When R jumps (an error, an interrupt, a restart), these
// functions throw an exception that runs destructors on its way to called_from_r(), where the jump
// resumes. It is not a std::exception, so never swallow it with `catch (...)`.

namespace tenterhook {

/// Runs R API calls that may jump. A jump skips the destructors of `body`'s own locals, and `body`
/// must not throw.
RObject r_protect(const std::function<SEXP()>& body);

/// Calls an R function. The caller keeps the arguments, which must evaluate to themselves, from
/// being collected.
RObject r_call(SEXP function, std::initializer_list<SEXP> arguments = {});

/// A call of `function(first)` or of `function(first, second)` that is made on step after step. It
/// reuses what R's reference counts show that nothing else holds, and has the function compiled
/// once that is likely to pay. The caller keeps `first` from being collected.
class RepeatedCall {
 public:
  /// Makes the second argument, as r_protect()'s body would. It is given the last call's, to
  /// overwrite unless that is MAYBE_SHARED(), or else NULL.
  using MakeSecond = std::function<SEXP(SEXP spare)>;

  RepeatedCall(SEXP function, SEXP first, MakeSecond make_second = nullptr);

  /// False if the function is NULL.
  explicit operator bool() const { return !Rf_isNull(function_); }
  /// Nothing keeps the result from being collected.
  SEXP unprotected_result();

 private:
  RObject function_;
  SEXP first_;
  MakeSecond make_second_;
  /// A list whose one element is the last call, or NULL.
  RObject kept_;
  int64_t calls_ = 0;
};

/// One of this package's R functions.
RObject package_function(const char* name);

/// The code that one of an R condition's classes stands for; otherwise kUnavailable.
ErrorCode code_of_classes(const std::vector<std::string>& classes);

/// Runs C++ code on R's behalf, and turns what it throws into R's own jump: an engine error becomes
/// a classed condition. That jump skips the destructors of the caller's locals. ENTRY() wraps
/// every entry point in it; any other function that R calls must do so itself.
SEXP called_from_r(SEXP (*run)(const void* body), const void* body);

template <typename Body>
SEXP called_from_r(const Body& body) {
  return called_from_r([](const void* erased) { return (*static_cast<const Body*>(erased))(); },
                       &body);
}

/// Logs through R's conditions and listens for R's interrupts.
class RHost final : public Host {
 public:
  void log(LogLevel level, const std::string& message) override;
  void check_interrupt() override;
};

}  // namespace tenterhook
