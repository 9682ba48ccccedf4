#include "support/support.h"

#include "core/random.h"

namespace tenterhook {

Numbers random_numbers(int64_t count, double low, double high, uint64_t stream) {
  const RandomStream random(2026, stream, 0);
  Numbers values(count);
  for (int64_t i = 0; i < count; ++i) {
    values[i] = static_cast<float>(low + (high - low) * random.uniform(i));
  }
  return values;
}

std::string error_message(ErrorCode code, const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.code() == code ? error.what() : "(an error with another code)";
  }
  return "(no error)";
}

}  // namespace tenterhook
