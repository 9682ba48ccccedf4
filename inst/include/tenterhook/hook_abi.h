// The plain structs through which the engine calls a hook that was compiled apart from it. Use
// hook.h instead. A later version may only add to the ends of Call and Hook, and the engine keeps
// serving every earlier one.
#pragma once

#include <cstdint>

namespace tenterhook {
namespace abi {

constexpr int32_t kVersion = 1;
constexpr const char* kTag = "tenterhook native hook";

enum Event : int32_t { kBegin = 0, kAfterRun = 1, kEnd = 2 };

struct Value {
  const double* data;
  int64_t size;
  const int64_t* shape;
  int32_t rank;
};

struct Call {
  Event event;
  int64_t global_step;
  int64_t epoch;
  const Value* values;
  int64_t value_count;
  void* engine;
  void (*request_stop)(void* engine, const char* reason);
  void (*log_scalar)(void* engine, const char* name, double value);
};

struct Hook {
  int32_t version;
  /// Returns null, or the message of a failure.
  const char* (*call)(Hook* self, const Call* call);
};

}  // namespace abi
}  // namespace tenterhook
