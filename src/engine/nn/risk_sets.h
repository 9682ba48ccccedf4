#pragma once

#include <cstdint>
#include <vector>

namespace tenterhook {

/// Cox's partial likelihood, with Efron's rule for tied events. An example is at risk at each time
/// of an event up to its own time. Its `risk` is its weight times the exponential of its logit.
///
/// Add each example, call finish(), and then ask. The memory follows the distinct times alone.
class RiskSets {
 public:
  /// One time at which there are events.
  struct Slot {
    int64_t events = 0;
    double event_weight = 0;
    double event_risk = 0;
    /// After finish(), this is the risk of all who are at risk then.
    double risk = 0;
    /// The hazard up to and with this time, and what its own events are spared of that.
    double hazard = 0;
    double spared = 0;
    /// The Hessian loses `squares[0] * s * s - 2 * squares[1] * s * d + squares[2] * d * d`, where
    /// `s` and `d` are the sums of risk times features over those at risk and over the events.
    double squares[3] = {};
  };

  /// The times may repeat, and be in any order.
  explicit RiskSets(std::vector<double> event_times);

  /// The last slot at which an example with this time is at risk, or -1.
  int64_t slot_of(double time) const;
  const std::vector<Slot>& slots() const { return slots_; }

  void clear();
  void add(int64_t slot, bool is_event, double weight, double risk);
  /// Returns the loss, but for minus the sum of the events' weighted logits.
  double finish();
  /// Times an example's risk, this gives how many events are expected of it.
  double exposure(int64_t slot, bool is_event) const {
    return slot < 0 ? 0 : slots_[slot].hazard - (is_event ? slots_[slot].spared : 0);
  }

 private:
  std::vector<double> times_;
  std::vector<Slot> slots_;
};

}  // namespace tenterhook
