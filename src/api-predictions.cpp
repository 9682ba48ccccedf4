#include <memory>
#include <vector>

#include "handles.h"
#include "prediction-array.h"
#include "r-values.h"
#include "run.h"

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

struct OpenPrediction {
  explicit OpenPrediction(SEXP description) : list(description), run(list), loop(run.job()) {}

  /// Goes last, as the others point into it.
  RObject list;
  Run run;
  PredictionLoop loop;
};

struct PredictionHandle {
  static constexpr const char* kName = "stream of predictions";
  std::unique_ptr<OpenPrediction> open;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_predict(SEXP run) {
  Predicted predicted(as_optional_integer(field(field(run, "input"), "rows")));
  predict(Run(run).job(), [&predicted](const RunValues& batch) { predicted.add(batch); });
  return predicted.finish();
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_prediction_open(SEXP run) {
  return make_handle(PredictionHandle{std::make_unique<OpenPrediction>(run)});
}

// One batch, as cpp_predict() gives it. It has no rows at the end.
// [[Rcpp::export(rng = false)]]
SEXP cpp_prediction_next(SEXP handle) {
  const auto& open = from_handle<PredictionHandle>(handle).open;
  Predicted predicted(std::nullopt);
  if (open) open->loop.next([&predicted](const RunValues& batch) { predicted.add(batch); });
  return predicted.finish();
}

// [[Rcpp::export(rng = false)]]
void cpp_prediction_close(SEXP handle) { from_handle<PredictionHandle>(handle).open.reset(); }
