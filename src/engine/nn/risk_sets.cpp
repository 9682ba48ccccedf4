#include "nn/risk_sets.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tenterhook {

RiskSets::RiskSets(std::vector<double> event_times) : times_(std::move(event_times)) {
  std::sort(times_.begin(), times_.end());
  times_.erase(std::unique(times_.begin(), times_.end()), times_.end());
  clear();
}

int64_t RiskSets::slot_of(double time) const {
  return std::upper_bound(times_.begin(), times_.end(), time) - times_.begin() - 1;
}

void RiskSets::clear() { slots_.assign(times_.size(), {}); }

void RiskSets::add(int64_t slot, bool is_event, double weight, double risk) {
  if (slot < 0 || weight == 0) return;
  Slot& own = slots_[slot];
  own.risk += risk;
  if (!is_event) return;
  ++own.events;
  own.event_weight += weight;
  own.event_risk += risk;
}

double RiskSets::finish() {
  for (size_t i = slots_.size(); i > 1; --i) slots_[i - 2].risk += slots_[i - 1].risk;
  double loss = 0;
  double hazard = 0;
  for (Slot& slot : slots_) {
    const auto events = static_cast<double>(slot.events);
    for (int64_t k = 0; k < slot.events; ++k) {
      const double gone = static_cast<double>(k) / events;
      const double left = slot.risk - gone * slot.event_risk;
      const double jump = slot.event_weight / events / left;
      loss += slot.event_weight / events * std::log(left);
      hazard += jump;
      slot.spared += gone * jump;
      slot.squares[0] += jump / left;
      slot.squares[1] += gone * jump / left;
      slot.squares[2] += gone * gone * jump / left;
    }
    slot.hazard = hazard;
  }
  return loss;
}

}  // namespace tenterhook
