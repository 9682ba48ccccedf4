#include <vector>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "bridge/runs/hook-factory.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

namespace {

/// For each name, a matrix of steps and values.
RObject r_series(const History::Series& series) {
  RList list;
  for (const auto& [name, points] : series) {
    std::vector<double> cells;
    for (const auto& [step, value] : points)
      cells.insert(cells.end(), {static_cast<double>(step), value});
    list.add(name, r_array(Tensor::from_values(DType::kFloat64,
                                               {static_cast<int64_t>(points.size()), 2}, cells)));
  }
  return list.finish();
}

}  // namespace

SEXP cpp_history_new() { return make_handle(HistoryHandle{std::make_shared<History>()}); }

// The `records` as a matrix of step, mean loss, total loss and rate, and the other fields.
SEXP cpp_history_read(SEXP handle) {
  const History& history = *from_handle<HistoryHandle>(handle).history;
  std::vector<double> cells;
  for (const History::Record& record : history.records) {
    cells.insert(cells.end(), {static_cast<double>(record.step), record.mean_loss,
                               record.total_loss, record.learning_rate});
  }
  const Shape shape{static_cast<int64_t>(history.records.size()), 4};
  return RList()
      .add("records", r_array(Tensor::from_values(DType::kFloat64, shape, cells)))
      .add("scalars", r_series(history.scalars))
      .add("evaluations", r_series(history.evaluations))
      .add("steps_run", r_number(static_cast<double>(history.steps_run)))
      .add("kept_step",
           history.kept_step ? r_number(static_cast<double>(*history.kept_step)) : RObject())
      .add("stop_reason", r_string(history.stop_reason))
      .finish();
}

const EntryPoints kHistoryEntries{ENTRY(cpp_history_new), ENTRY(cpp_history_read)};
