#include "bridge/values/r-calls.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <new>
#include <stdexcept>
#include <utility>

#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

/// Carries one of R's jumps through C++. The token stays preserved until the jump is resumed.
struct RJump {
  SEXP token;
};

/// Turns a jump out of `body` into an RJump. A token that has carried no jump serves the next call.
SEXP catch_jumps(SEXP (*run)(void* body), void* body) {
  static SEXP spare_token = nullptr;
  if (spare_token == nullptr) R_PreserveObject(spare_token = R_MakeUnwindCont());
  SEXP const volatile token = std::exchange(spare_token, nullptr);
#if defined(_WIN32)
  std::jmp_buf landing;
  if (setjmp(landing) != 0) throw RJump{token};
  const auto leave = [](void* target, Rboolean is_jumping) {
    if (is_jumping == TRUE) std::longjmp(*static_cast<std::jmp_buf*>(target), 1);
  };
#else
  // On macOS and the BSDs, a plain setjmp() makes a system call to save the signal mask.
  sigjmp_buf landing;
  if (sigsetjmp(landing, 0) != 0) throw RJump{token};
  const auto leave = [](void* target, Rboolean is_jumping) {
    if (is_jumping == TRUE) siglongjmp(*static_cast<sigjmp_buf*>(target), 1);
  };
#endif
  SEXP result = R_UnwindProtect(run, body, leave, &landing, token);
  // The token would otherwise keep the result alive.
  SETCAR(token, R_NilValue);
  if (SEXP other = std::exchange(spare_token, token)) R_ReleaseObject(other);
  return result;
}

template <typename Body>
SEXP catch_jumps(Body body) {
  return catch_jumps([](void* erased) { return (*static_cast<Body*>(erased))(); }, &body);
}

/// The head of a list that holds each RObject's value in a tag. A cell's CAR is the cell before it,
/// so any cell can be removed at once, which R_ReleaseObject() can't do.
SEXP preserved_values() {
  static SEXP head = nullptr;
  if (head == nullptr) R_PreserveObject(head = Rf_cons(R_NilValue, R_NilValue));
  return head;
}

SEXP evaluate_call(SEXP function, std::initializer_list<SEXP> arguments) {
  SEXP call = PROTECT(Rf_lcons(function, R_NilValue));
  SEXP last = call;
  for (SEXP argument : arguments) last = SETCDR(last, Rf_cons(argument, R_NilValue));
  SEXP result = Rf_eval(call, R_GlobalEnv);
  UNPROTECT(1);
  return result;
}

/// A condition or sys.call() can hand a call, or the tail of one, to code that keeps it.
bool is_call_shared(SEXP call) {
  for (SEXP cell = call; cell != R_NilValue; cell = CDR(cell)) {
    if (MAYBE_SHARED(cell)) return true;
  }
  return false;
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

RObject::RObject(SEXP value) : value_(value) {
  if (value == R_NilValue) return;
  PROTECT(value);
  SEXP head = preserved_values();
  token_ = SETCDR(head, Rf_cons(head, CDR(head)));
  SET_TAG(token_, value);
  if (CDR(token_) != R_NilValue) SETCAR(CDR(token_), token_);
  UNPROTECT(1);
}

RObject::RObject(RObject&& other) noexcept
    : value_(std::exchange(other.value_, R_NilValue)),
      token_(std::exchange(other.token_, R_NilValue)) {}

RObject& RObject::operator=(RObject other) noexcept {
  std::swap(value_, other.value_);
  std::swap(token_, other.token_);
  return *this;
}

RObject::~RObject() {
  if (token_ == R_NilValue) return;
  SETCDR(CAR(token_), CDR(token_));
  if (CDR(token_) != R_NilValue) SETCAR(CDR(token_), CAR(token_));
  // R counts references, and would copy a value that this cell still seemed to share.
  SET_TAG(token_, R_NilValue);
}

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

RObject r_protect(const std::function<SEXP()>& body) { return catch_jumps(std::cref(body)); }

RObject r_call(SEXP function, std::initializer_list<SEXP> arguments) {
  return catch_jumps([&] { return evaluate_call(function, arguments); });
}

RepeatedCall::RepeatedCall(SEXP function, SEXP first, MakeSecond make_second)
    : function_(function),
      first_(first),
      make_second_(std::move(make_second)),
      kept_(r_protect([] { return Rf_allocVector(VECSXP, 1); })) {}

SEXP RepeatedCall::unprotected_result() {
  // Compiling takes milliseconds and saves under a microsecond a call, so a short run goes without.
  constexpr int64_t kCallsBeforeCompiling = 5000;
  if (++calls_ == kCallsBeforeCompiling) {
    function_ = r_call(package_function("compiled_callback"), {function_});
    SET_VECTOR_ELT(kept_, 0, R_NilValue);
  }
  return catch_jumps([this] {
    SEXP call = VECTOR_ELT(kept_, 0);
    if (call == R_NilValue || is_call_shared(call)) {
      call = make_second_ ? Rf_lang3(function_, first_, R_NilValue) : Rf_lang2(function_, first_);
      SET_VECTOR_ELT(kept_, 0, call);
    }
    if (make_second_) SETCADDR(call, make_second_(CADDR(call)));
    return Rf_eval(call, R_GlobalEnv);
  });
}

SEXP called_from_r(SEXP (*run)(const void* body), const void* body) {
  SEXP token = R_NilValue;
  try {
    try {
      return run(body);
    } catch (const Error& error) {
      r_abort(error);
    } catch (const std::bad_alloc&) {
      r_abort(Error(ErrorCode::kResourceExhausted, "The engine ran out of memory."));
    } catch (const std::exception& error) {
      r_abort(Error(ErrorCode::kUnavailable, text("The engine failed: ", error.what())));
    }
  } catch (const RJump& jump) {
    token = jump.token;
  }
  // The jump resumes outside the handler, so that the exception has been destroyed.
  R_ReleaseObject(PROTECT(token));
  R_ContinueUnwind(token);
}

void RHost::log(LogLevel level, const std::string& message) {
  const char* handler = level == LogLevel::kWarning ? "warn_from_engine" : "inform_from_engine";
  r_call(package_function(handler), {r_string(message)});
}

void RHost::check_interrupt() {
  r_protect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

}  // namespace tenterhook
