#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>

#include "core/text.h"

namespace tenterhook {

enum class ErrorCode {
  kInvalidArgument,
  kBadData,
  kNotFound,
  kDataLoss,
  kCheckpointMismatch,
  kNanLoss,
  kOutOfRange,
  kResourceExhausted,
  kUnavailable,
  kIo,
};

/// The only exception that the engine throws on purpose. Its message is written for the user:
/// the first line states the problem, and any further line is a hint.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

[[noreturn]] void throw_error(ErrorCode code, std::initializer_list<TextPart> message);

/// Throws an Error whose message is `text(parts...)`.
template <typename... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  throw_error(code, {parts...});
}

/// Throws an invalid-argument error unless `condition` holds.
template <typename... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) throw_error(ErrorCode::kInvalidArgument, {parts...});
}

}  // namespace tenterhook
