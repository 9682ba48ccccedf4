// Hooks in C++, for Rcpp::sourceCpp() and for packages with `LinkingTo: tenterhook`. Subclass
// tenterhook::user::Hook and return make_hook() to R. Nothing needs linking.
// See vignette("hooks", "tenterhook").
#pragma once

#include <Rcpp.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tenterhook/hook_abi.h"

namespace tenterhook {
namespace user {

/// A fetched tensor, as doubles in row-major order. Valid only during after_run().
using Value = abi::Value;

class Context {
 public:
  explicit Context(const abi::Call& call) : call_(call) {}

  /// The training steps that the model has completed.
  int64_t global_step() const { return call_.global_step; }
  /// The pass over the input, from 1.
  int64_t epoch() const { return call_.epoch; }

  /// These two take effect when the callback returns.
  void request_stop(const std::string& reason) const {
    call_.request_stop(call_.engine, reason.c_str());
  }
  void log_scalar(const std::string& name, double value) const {
    call_.log_scalar(call_.engine, name.c_str(), value);
  }

 private:
  const abi::Call& call_;
};

/// Is called on R's thread. A std::exception ends the run, and reaches the user as an R error.
class Hook {
 public:
  virtual ~Hook() = default;

  /// A run is about to take its first step: reset any state here.
  virtual void begin(Context& /*context*/) {}
  /// `values` has one element for each of the hook's fetches.
  virtual void after_run(Context& /*context*/, const std::vector<Value>& /*values*/) {}
  virtual void end(Context& /*context*/) {}
};

namespace detail {

struct Holder : abi::Hook {
  std::unique_ptr<user::Hook> hook;
  std::vector<Value> values;
  std::string failure;
};

inline const char* dispatch(abi::Hook* self, const abi::Call* call) {
  auto& holder = *static_cast<Holder*>(self);
  try {
    Context context(*call);
    holder.values.assign(call->values, call->values + call->value_count);
    if (call->event == abi::kBegin) holder.hook->begin(context);
    if (call->event == abi::kAfterRun) holder.hook->after_run(context, holder.values);
    if (call->event == abi::kEnd) holder.hook->end(context);
    return nullptr;
  } catch (const std::exception& error) {
    holder.failure = error.what();
    return holder.failure.c_str();
  }
}

inline void release(abi::Hook* self) { delete static_cast<Holder*>(self); }

}  // namespace detail

/// An R hook object that owns `hook`. It is due on a run's first step and every `every_n_steps`
/// after, and fetches the tensors named in `fetches`.
inline Rcpp::List make_hook(std::unique_ptr<Hook> hook, const std::vector<std::string>& fetches,
                            int every_n_steps = 1) {
  std::unique_ptr<detail::Holder> holder(new detail::Holder());
  holder->version = abi::kVersion;
  holder->call = detail::dispatch;
  holder->hook = std::move(hook);
  const Rcpp::XPtr<abi::Hook, Rcpp::PreserveStorage, detail::release> pointer(
      holder.release(), true, Rf_install(abi::kTag));
  Rcpp::List object = Rcpp::List::create(
      Rcpp::Named("kind") = "native", Rcpp::Named("pointer") = pointer,
      Rcpp::Named("fetches") = fetches, Rcpp::Named("every_n_steps") = every_n_steps);
  object.attr("class") = "tenterhook_hook";
  return object;
}

}  // namespace user
}  // namespace tenterhook
