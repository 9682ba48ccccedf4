#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include "engine.h"
#include "estimator/predictor.h"
#include "handles.h"
#include "hooks/same_model.h"
#include "prediction-array.h"
#include "r-input.h"
#include "r-values.h"
#include "session-options.h"

using namespace tenterhook;

namespace {

struct PredictorHandle {
  static constexpr const char* kName = "predictor";
  std::unique_ptr<Predictor> predictor;
};

bool is_complete(const ColumnData& data, int64_t rows) {
  for (const void* lane : data.lanes) {
    for (int64_t row = 0; row < rows; ++row) {
      if (!(std::abs(data.at(lane, row)) <= std::numeric_limits<float>::max())) return false;
    }
  }
  return true;
}

bool is_plain(SEXP values) { return !Rf_isObject(values) && Rf_isNumeric(values); }

/// The columns in a list of them, or side by side in one matrix. Too few if they don't fit.
std::vector<ColumnData> columns_in(SEXP data, int64_t rows, const BatchLayout& layout) {
  std::vector<ColumnData> columns;
  columns.reserve(layout.columns().size());
  if (TYPEOF(data) == VECSXP) {
    for (SEXP values : as_elements(data)) {
      if (!is_plain(values) || Rf_nrows(values) != rows) return {};
      columns.push_back(as_column_data(values, rows));
    }
    return columns;
  }
  const ColumnData whole = as_column_data(data, rows);
  auto next = whole.lanes.begin();
  for (const Column& column : layout.columns()) {
    const int64_t width = column.type.shape.elements();
    if (whole.lanes.end() - next < width) return {};
    columns.push_back({whole.stored_as, {next, next + width}});
    next += width;
  }
  if (next != whole.lanes.end()) return {};
  return columns;
}

}  // namespace

// `run` is what R's prepare_run() makes.
// [[Rcpp::export(rng = false)]]
SEXP cpp_predictor_new(SEXP run, SEXP output) {
  return guarded([&] {
    const GraphPtr& graph = as_graph(field(run, "graph"));
    // Its batches are too small for a GPU to be chosen.
    SessionOptions options = run_session_options(run, {});
    options.may_create_variables = false;
    if (as_integer(field(run, "is_whole_model")) != 0) {
      check_same_model(*graph, options.variables->types(), kTrainedWeightsBelong);
    }
    const BatchHandle batch = as_batch(field(run, "batch_handles"));
    return make_handle(PredictorHandle{std::make_unique<Predictor>(
        graph, options, batch.layout, batch.blocks, as_value(*graph, output))});
  });
}

// `column` counts from 1.
// [[Rcpp::export(rng = false)]]
void cpp_predictor_set_dictionary(SEXP predictor, int column, SEXP words) {
  guarded([&] {
    from_handle<PredictorHandle>(predictor).predictor->set_dictionary(
        column - 1, std::make_shared<const Strings>(as_strings(words)));
  });
}

// `data` is a list of the columns, or a matrix of them. Gives NULL, for R to look into, if any are
// not plain numbers of the prepared shape or are missing where `may_be_missing` does not allow it,
// or if the handle was saved and restored.
// [[Rcpp::export(rng = false)]]
SEXP cpp_predictor_run(SEXP handle, SEXP data, SEXP may_be_missing) {
  return guarded([&]() -> Rcpp::RObject {
    if (TYPEOF(handle) != EXTPTRSXP || R_ExternalPtrAddr(handle) == nullptr) return {};
    Predictor& predictor = *from_handle<PredictorHandle>(handle).predictor;
    SEXP first = TYPEOF(data) == VECSXP && XLENGTH(data) > 0 ? VECTOR_ELT(data, 0) : data;
    const int64_t rows = is_plain(first) ? Rf_nrows(first) : 0;
    if (rows == 0) return {};
    std::vector<ColumnData> columns = columns_in(data, rows, predictor.layout());
    if (columns.size() != predictor.layout().columns().size()) return {};
    for (size_t i = 0; i < columns.size(); ++i) {
      const TensorType& type = predictor.layout().columns()[i].type;
      const bool fits = static_cast<int64_t>(columns[i].lanes.size()) == type.shape.elements() &&
                        (is_float(type.dtype) || columns[i].stored_as != DType::kFloat64);
      const bool needs_all = LOGICAL_ELT(may_be_missing, static_cast<R_xlen_t>(i)) == FALSE;
      if (!fits || (needs_all && !is_complete(columns[i], rows))) return {};
    }
    std::optional<PredictionArray> result;
    int64_t filled = 0;
    RHost host;
    predictor.run(std::move(columns), rows, host, [&](const Tensor& batch) {
      const int64_t count = batch.shape()[0];
      const Tensor matrix = batch.view(batch.type().with_shape({count, batch.elements() / count}));
      if (!result) result.emplace(matrix.type(), rows);
      result->write(matrix, filled);
      filled += count;
    });
    return result ? result->array() : R_NilValue;
  });
}
