#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/host.h"
#include "cpu/simd/kernel_table.h"
#include "engine.h"
#include "runtime/eager.h"
#include "runtime/session.h"

namespace tenterhook {

using Numbers = std::vector<double>;

/// Every float32 table that this machine can run.
std::vector<const KernelTable*> testable_kernels();
/// Every table with products in bfloat16 that it can run, the real one first if there is one.
std::vector<const KernelTable*> testable_bfloat16_kernels();

inline Tensor floats(const Shape& shape, const Numbers& values) {
  return Tensor::from_values(DType::kFloat32, shape, values);
}

/// Uniform between the bounds, and the same for the same `stream`. A float32 holds each exactly.
Numbers random_numbers(int64_t count, double low, double high, uint64_t stream);

inline Session open_session(const std::shared_ptr<Graph>& graph, uint64_t seed = 1) {
  return {graph, {make_device(1), nullptr, seed}};
}

inline std::shared_ptr<EagerGraph> make_eager_graph() {
  const EagerContext context{[device = make_device(1)] { return device; },
                             [] { return uint64_t{1}; }};
  return std::make_shared<EagerGraph>(standard_ops(), std::make_shared<EagerContext>(context));
}

/// The message of the engine error that `body` throws, or a note that it threw none of that code.
std::string error_message(ErrorCode code, const std::function<void()>& body);

/// Keeps what is logged, and tells the time that the test sets.
class FakeHost final : public Host {
 public:
  void log(LogLevel level, const std::string& message) override {
    lines.push_back(level == LogLevel::kWarning ? "warning: " + message : message);
  }
  void check_interrupt() override {
    if (interrupt_at && time >= *interrupt_at) throw Interrupt();
  }
  double now() override { return time; }
  double wall_time() override { return time; }
  void sleep(double seconds) override { time += seconds; }

  /// Not a std::exception, like the jump with which R interrupts.
  struct Interrupt {};

  std::vector<std::string> lines;
  double time = 0;
  std::optional<double> interrupt_at;
};

}  // namespace tenterhook

#define EXPECT_ERROR(code, fragment, statement)       \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, fragment, \
                      error_message(ErrorCode::code, [&] { statement; }))
