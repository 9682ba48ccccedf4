#include "nn/schedules.h"

#include <cmath>
#include <map>

#include "core/error.h"

namespace tenterhook {
namespace {

Value periods(Builder& b, const Attrs& settings, const Value& step) {
  return b.binary(settings.flag("staircase") ? "FloorDiv" : "Div", step,
                  settings.number("decay_steps"));
}

Value exponential(Builder& b, const Attrs& settings, const Value& step) {
  const Value factor = b.binary("Pow", settings.number("decay_rate"), periods(b, settings, step));
  return b.mul(factor, settings.number("rate"));
}

Value inverse_time(Builder& b, const Attrs& settings, const Value& step) {
  const Value growth = b.mul(periods(b, settings, step), settings.number("decay_rate"));
  return b.div(settings.number("rate"), b.add(growth, 1));
}

Value polynomial(Builder& b, const Attrs& settings, const Value& step) {
  const Value elapsed = periods(b, settings, step);
  const Value progress = settings.flag("cycle")
                             ? b.div(elapsed, b.binary("Maximum", b.op("Ceil", {elapsed}), 1))
                             : b.binary("Minimum", elapsed, 1);
  const double end = settings.number("end_rate");
  const Value left = b.binary("Pow", b.sub(1, progress), settings.number("power"));
  return b.add(b.mul(left, settings.number("rate") - end), end);
}

/// Falls from 1 to 0 as `progress` goes from 0 to 1.
Value half_cosine(Builder& b, const Value& progress) {
  constexpr double kPi = 3.141592653589793;
  return b.mul(b.add(b.op("Cos", {b.mul(progress, kPi)}), 1), 0.5);
}

Value above_floor(Builder& b, const Value& factor, double rate, double alpha) {
  return b.mul(b.add(b.mul(factor, 1 - alpha), alpha), rate);
}

Value cosine(Builder& b, const Attrs& settings, const Value& step) {
  const double start = settings.number("rate");
  const double peak = settings.number("warmup_target", start);
  const double warmup = settings.number("warmup_steps", 0);
  const Value progress = b.binary("Minimum", periods(b, settings, b.sub(step, warmup)), 1);
  Value decayed = above_floor(b, half_cosine(b, progress), peak, settings.number("alpha"));
  if (warmup == 0) return decayed;
  return b.where(b.less(step, warmup), b.add(b.mul(step, (peak - start) / warmup), start), decayed);
}

Value cosine_restarts(Builder& b, const Attrs& settings, const Value& step) {
  constexpr double kNudge = 1e-9;  // So that rounding can't put a restart one step late.
  const double stretch = settings.number("t_mul");
  const Value elapsed = periods(b, settings, step);
  Value restarts = b.op("Floor", {elapsed});
  Value progress = b.sub(elapsed, restarts);
  if (stretch != 1) {
    // Cycle i starts after (stretch^i - 1) / (stretch - 1) first periods.
    const Value reach = b.add(b.mul(elapsed, stretch - 1), 1);
    restarts = b.op("Floor", {b.add(b.div(b.op("Log", {reach}), std::log(stretch)), kNudge)});
    progress = b.div(b.sub(b.div(reach, b.binary("Pow", stretch, restarts)), 1), stretch - 1);
  }
  const Value height = b.binary("Pow", settings.number("m_mul"), restarts);
  return above_floor(b, b.mul(half_cosine(b, progress), height), settings.number("rate"),
                     settings.number("alpha"));
}

// A step on a boundary still has the earlier value.
Value piecewise(Builder& b, const Attrs& settings, const Value& step) {
  const Value passed = b.less(b.constant(settings.tensor("boundaries")), step);
  return b.gather(b.constant(settings.tensor("values")), b.sum(b.cast(passed, DType::kInt32)));
}

}  // namespace

Value scheduled_rate(Builder& b, const Recipe& schedule, const Value& step) {
  using Formula = Value (*)(Builder&, const Attrs&, const Value&);
  static const std::map<std::string, Formula> formulas = {
      {"exponential", exponential}, {"inverse_time", inverse_time},
      {"polynomial", polynomial},   {"cosine", cosine},
      {"piecewise", piecewise},     {"cosine_restarts", cosine_restarts}};
  const auto formula = formulas.find(schedule.kind);
  require(formula != formulas.end(), "There is no schedule `", schedule.kind, "`.");
  const Value rate = formula->second(b, schedule.settings, b.cast(step, DType::kFloat64));
  return b.cast(rate, DType::kFloat32);
}

}  // namespace tenterhook
