#include "bridge/values/r-calls.h"

#include <Rcpp/Lightest>
#include <algorithm>
#include <array>
#include <csetjmp>
#include <new>
#include <stdexcept>
#include <utility>

#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

SEXP evaluate_call(SEXP function, std::initializer_list<SEXP> arguments) {
  SEXP call = PROTECT(Rf_lcons(function, R_NilValue));
  SEXP last = call;
  for (SEXP argument : arguments) last = SETCDR(last, Rf_cons(argument, R_NilValue));
  SEXP result = Rf_eval(call, R_GlobalEnv);
  UNPROTECT(1);
  return result;
}

constexpr std::array<const char*, 10> kClassSuffixes = {
    "invalid_argument", "bad_data",     "not_found",          "data_loss",   "checkpoint_mismatch",
    "nan_loss",         "out_of_range", "resource_exhausted", "unavailable", "io"};

const char* class_suffix(ErrorCode code) { return kClassSuffixes.at(static_cast<size_t>(code)); }

[[noreturn]] void r_abort(const Error& error) {
  r_call(package_function("abort_from_engine"),
         {r_string(class_suffix(error.code())), r_string(error.what())});
  throw std::logic_error("abort_from_engine() returned.");
}

}  // namespace

RObject::RObject(SEXP value) : value_(value), token_(Rcpp::Rcpp_precious_preserve(value)) {}

RObject::RObject(RObject&& other) noexcept
    : value_(std::exchange(other.value_, R_NilValue)),
      token_(std::exchange(other.token_, R_NilValue)) {}

RObject& RObject::operator=(RObject other) noexcept {
  std::swap(value_, other.value_);
  std::swap(token_, other.token_);
  return *this;
}

RObject::~RObject() { Rcpp::Rcpp_precious_remove(token_); }

ErrorCode code_of_classes(const std::vector<std::string>& classes) {
  for (size_t code = 0; code < kClassSuffixes.size(); ++code) {
    const std::string name = text("tenterhook_", kClassSuffixes[code]);
    if (std::count(classes.begin(), classes.end(), name) > 0) return static_cast<ErrorCode>(code);
  }
  return ErrorCode::kUnavailable;
}

RObject package_function(const char* name) {
  return r_protect([name] {
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("tenterhook"))));
    SEXP function = Rf_findFun(Rf_install(name), package);
    UNPROTECT(2);
    return function;
  });
}

RObject r_protect(const std::function<SEXP()>& body) { return Rcpp::unwindProtect(body); }

RObject r_call(SEXP function, std::initializer_list<SEXP> arguments) {
  return r_protect([&] { return evaluate_call(function, arguments); });
}

// Rcpp::unwindProtect() would allocate a token each time. One that has carried no jump is kept.
void r_call_with(SEXP function, SEXP first, const std::function<SEXP()>& make_second) {
  static SEXP spare_token = nullptr;
  if (spare_token == nullptr) R_PreserveObject(spare_token = R_MakeUnwindCont());
  SEXP const volatile token = std::exchange(spare_token, nullptr);
  auto body = [&] {
    evaluate_call(function, {first, PROTECT(make_second())});
    UNPROTECT(1);
    return R_NilValue;
  };
  std::jmp_buf landing;
  // Resuming the jump releases the token.
  if (setjmp(landing) != 0) throw Rcpp::LongjumpException(token);
  R_UnwindProtect([](void* call) { return (*static_cast<decltype(body)*>(call))(); }, &body,
                  [](void* target, Rboolean is_jumping) {
                    if (is_jumping == TRUE) std::longjmp(*static_cast<std::jmp_buf*>(target), 1);
                  },
                  &landing, token);
  if (SEXP other = std::exchange(spare_token, token)) R_ReleaseObject(other);
}

SEXP called_from_r(SEXP (*run)(const void* body), const void* body) {
  BEGIN_RCPP
  try {
    return run(body);
  } catch (const Error& error) {
    r_abort(error);
  } catch (const std::bad_alloc&) {
    r_abort(Error(ErrorCode::kResourceExhausted, "The engine ran out of memory."));
  }
  END_RCPP
}

void RHost::log(LogLevel level, const std::string& message) {
  const char* handler = level == LogLevel::kWarning ? "warn_from_engine" : "inform_from_engine";
  r_call(package_function(handler), {r_string(message)});
}

// Unlike Rcpp::checkUserInterrupt(), this keeps a setTimeLimit() error an error.
void RHost::check_interrupt() {
  r_protect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

}  // namespace tenterhook
