#include <memory>
#include <optional>
#include <vector>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/prediction-array.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/run.h"

using namespace tenterhook;

namespace {

/// The R arrays of a run's predictions.
class Predicted {
 public:
  /// If the `total` of rows is known, no batch need be kept.
  explicit Predicted(std::optional<int64_t> total) : total_(total) {}

  void add(const RunValues& batch) {
    if (total_) return write(batch);
    std::vector<Tensor>& copies = kept_.emplace_back();
    for (size_t i = 0; i < batch.size(); ++i) copies.push_back(batch[i].clone());
  }

  /// Gives `arrays`, one for each prediction, and how many of their `rows` were filled before the
  /// run ended. There are no arrays if there was no batch.
  RObject finish() {
    for (const auto& batch : kept_) total_ = total_.value_or(0) + batch[0].shape()[0];
    for (const auto& batch : kept_) write(batch);
    RList list;
    for (const PredictionArray& prediction : arrays_) list.add(prediction.array());
    return RList()
        .add("arrays", list.finish())
        .add("rows", r_number(static_cast<double>(filled_)))
        .finish();
  }

 private:
  template <typename Batch>
  void write(const Batch& batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      if (i == arrays_.size()) arrays_.emplace_back(batch[i].type(), total_.value_or(0));
      arrays_[i].write(batch[i], filled_);
    }
    filled_ += batch[0].shape()[0];
  }

  std::optional<int64_t> total_;
  std::vector<std::vector<Tensor>> kept_;
  std::vector<PredictionArray> arrays_;
  int64_t filled_ = 0;
};

}  // namespace

void cpp_train(SEXP run) { train(Run(run).model_run()); }

SEXP cpp_verb_open(SEXP run) { return make_handle(VerbHandle{std::make_unique<OpenVerb>(run)}); }

void cpp_verb_close(SEXP verb) { from_handle<VerbHandle>(verb).open.reset(); }

SEXP cpp_evaluate(SEXP verb) {
  return r_named_tensors(from_handle<VerbHandle>(verb).open->evaluation->compute());
}

// Predicts all the batches, or only the next. After the last, the result has no rows.
SEXP cpp_predict(SEXP verb, bool takes_all) {
  const auto& open = from_handle<VerbHandle>(verb).open;
  Predicted predicted(open && takes_all ? open->rows : std::nullopt);
  const auto add = [&predicted](const RunValues& batch) { predicted.add(batch); };
  while (open && open->prediction->next(add) && takes_all) {
  }
  return predicted.finish();
}

const EntryPoints kEstimatorEntries{ENTRY(cpp_train), ENTRY(cpp_verb_open), ENTRY(cpp_verb_close),
                                    ENTRY(cpp_evaluate), ENTRY(cpp_predict)};
