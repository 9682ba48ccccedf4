#pragma once

#include <Rcpp/Lightest>
#include <functional>
#include <initializer_list>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/host.h"

// The only way from C++ back into R. When R jumps (an error, an interrupt, a restart), these
// functions throw Rcpp::LongjumpException, which runs destructors on its way to the generated entry
// point, where the jump resumes. It is not a std::exception: never swallow it with `catch (...)`.

namespace tenterhook {

/// Runs R API calls that may jump. A jump skips the destructors of `body`'s own locals, and `body`
/// must not throw.
Rcpp::RObject r_protect(const std::function<SEXP()>& body);

/// Calls an R function. The caller keeps the arguments, which must evaluate to themselves, from
/// being collected.
Rcpp::RObject r_call(SEXP function, std::initializer_list<SEXP> arguments = {});

/// Calls `function(first, make_second())`, in one protected stretch. For a hook's every step.
void r_call_with(SEXP function, SEXP first, const std::function<SEXP()>& make_second);

/// One of this package's R functions.
Rcpp::RObject package_function(const char* name);

/// The code that one of an R condition's classes stands for; otherwise kUnavailable.
ErrorCode code_of_classes(const std::vector<std::string>& classes);

/// Raises the R condition for an engine error.
[[noreturn]] void r_abort(const Error& error);

/// Wraps the body of every entry point, so that engine errors become classed R conditions.
template <typename Body>
auto guarded(const Body& body) -> decltype(body()) {
  std::optional<Error> failure;
  try {
    return body();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::bad_alloc&) {
    failure.reset();
  }
  r_abort(failure.value_or(Error(ErrorCode::kResourceExhausted, "The engine ran out of memory.")));
}

/// Logs through R's conditions and listens for R's interrupts.
class RHost final : public Host {
 public:
  void log(LogLevel level, const std::string& message) override;
  void check_interrupt() override;
};

}  // namespace tenterhook
