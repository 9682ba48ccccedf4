#pragma once

#include <functional>
#include <vector>

namespace tenterhook {

/// Something to time, and the floating-point operations that one call stands for.
struct Contender {
  std::function<void()> run;
  double operations;
};

/// The best rate of each, in billions of operations a second. They take many short turns, so that
/// all meet the same disturbances.
std::vector<double> best_rates(const std::vector<Contender>& contenders, double seconds);

/// Nothing but independent multiply-adds, on the instruction set that the engine is using.
Contender fma_peak();

}  // namespace tenterhook
