#include <cmath>
#include <functional>
#include <memory>
#include <optional>

#include "bridge/values/entry-points.h"
#include "estimator/estimator.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/prediction-array.h"
#include "bridge/runs/r-input.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/session-options.h"

using namespace tenterhook;

namespace {

/// Predicts table after table with one loop, which never meets the end of its input. It holds no R
/// object, so that R can collect it together with the weights whose cache it is in.
struct Predictor {
  static constexpr int64_t kBatchRows = 512;

  Predictor(SEXP run, const BatchHandle& batch, const GraphPtr& graph, SEXP output)
      : layout(batch.layout),
        source(layout, {kBatchRows}),
        // Its batches are too small for a GPU to be chosen.
        loop({graph, ModelSpec{{}, {}, {{names_of(output)[0], as_values(*graph, output)[0]}}, {}},
              source, batch.blocks, Hooks(), run_session_options(run, {}), host, nullptr,
              as_flag(field(run, "is_whole_model"))}) {
    for (SEXP column : as_elements(field(run, "columns"))) {
      must_be_complete.push_back(as_flag(field(field(column, "view"), "must_be_complete")));
    }
  }

  BatchLayout layout;
  std::vector<bool> must_be_complete;
  TableSource source;
  RHost host;
  PredictionLoop loop;
};

struct PredictorHandle {
  static constexpr const char* kName = "predictor";
  std::unique_ptr<Predictor> predictor;
};

/// A value is usual unless R must refuse it or say something of it.
bool is_usual(const ColumnData& data, int64_t rows, bool may_be_missing) {
  // Anything larger could overflow in the model.
  constexpr double kLargest = 1e15;
  for (const void* lane : data.lanes) {
    for (int64_t row = 0; row < rows; ++row) {
      const double value = data.at(lane, row);
      if (std::isnan(value) ? !may_be_missing : std::abs(value) > kLargest) return false;
    }
  }
  return true;
}

bool is_plain(SEXP values) {
  return !Rf_isObject(values) && (Rf_isNumeric(values) || TYPEOF(values) == RAWSXP);
}

/// The position of key `i` among `names`, or -1. R keeps one copy of each string in an encoding.
R_xlen_t position_of(SEXP keys, R_xlen_t i, SEXP names) {
  const R_xlen_t count = Rf_xlength(names);
  if (i < count && STRING_ELT(names, i) == STRING_ELT(keys, i)) return i;
  for (R_xlen_t j = 0; j < count; ++j) {
    if (STRING_ELT(names, j) == STRING_ELT(keys, i)) return j;
  }
  return -1;
}

/// The elements of a list that `keys` name, or all of them if that is NULL.
std::vector<ColumnData> list_columns(SEXP list, SEXP keys, int64_t& rows) {
  std::vector<ColumnData> columns;
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < XLENGTH(Rf_isNull(keys) ? list : keys); ++i) {
    const R_xlen_t position = Rf_isNull(keys) ? i : position_of(keys, i, names);
    if (position < 0) return {};
    SEXP values = VECTOR_ELT(list, position);
    if (!is_plain(values) || (i > 0 && Rf_nrows(values) != rows)) return {};
    rows = Rf_nrows(values);
    columns.push_back(as_column_data(values, rows));
  }
  return columns;
}

/// A matrix is read by its names. With none, or with those of the parts of a single feature, it
/// holds the features side by side.
std::vector<ColumnData> matrix_columns(SEXP matrix, SEXP keys, bool needs_names,
                                       const BatchLayout& layout) {
  SEXP dimnames = Rf_getAttrib(matrix, R_DimNamesSymbol);
  SEXP names = Rf_isNull(dimnames) ? R_NilValue : VECTOR_ELT(dimnames, 1);
  const ColumnData whole = as_column_data(matrix, Rf_nrows(matrix));
  const bool has_parts =
      XLENGTH(keys) == 1 && Rf_xlength(names) > 1 && position_of(keys, 0, names) < 0;
  const bool is_by_name = needs_names || !(Rf_isNull(names) || has_parts);
  std::vector<ColumnData> columns;
  columns.reserve(layout.columns().size());
  auto next = whole.lanes.begin();
  for (const Column& column : layout.columns()) {
    const int64_t width = is_by_name ? 1 : column.type.shape.elements();
    if (is_by_name) {
      const R_xlen_t position = position_of(keys, static_cast<R_xlen_t>(columns.size()), names);
      if (position < 0) return {};
      next = whole.lanes.begin() + position;
    }
    if (whole.lanes.end() - next < width) return {};
    columns.push_back({whole.stored_as, {next, next + width}});
    next += width;
  }
  if (!is_by_name && next != whole.lanes.end()) return {};
  return columns;
}

bool suits(const Predictor& predictor, const std::vector<ColumnData>& columns, int64_t rows) {
  const std::vector<Column>& expected = predictor.layout.columns();
  if (rows == 0 || columns.size() != expected.size()) return false;
  for (size_t i = 0; i < columns.size(); ++i) {
    const TensorType& type = expected[i].type;
    const bool fits = static_cast<int64_t>(columns[i].lanes.size()) == type.shape.elements() &&
                      (is_float(type.dtype) || columns[i].stored_as != DType::kFloat64);
    if (!fits || !is_usual(columns[i], rows, !predictor.must_be_complete[i])) return false;
  }
  return true;
}

}  // namespace

// `run` is what R's prepare_run() makes, and `output` a named list of one prediction.
SEXP cpp_predictor_new(SEXP run, SEXP output) {
  return make_handle(PredictorHandle{std::make_unique<Predictor>(
      run, as_batch(field(run, "batch_handles")), as_graph(field(run, "graph")), output)});
}

// `column` counts from 1.
void cpp_predictor_set_dictionary(SEXP predictor, int column, SEXP words) {
  from_handle<PredictorHandle>(predictor).predictor->source.set_dictionary(
      column - 1, std::make_shared<const Strings>(as_strings(words)));
}

// `reader` is a list of the predictor's handle; the keys by which to pick its columns from `data`,
// a list or a matrix, or NULL to take a list's in order; and whether a matrix must have names.
//
// Gives NULL, for R to look into, if the columns are not plain numbers of the prepared shape, or
// lack a value that is needed, or if there is no reader or it was saved and restored.
SEXP cpp_predictor_score(SEXP reader, SEXP data) {
  if (Rf_isNull(reader) || R_ExternalPtrAddr(VECTOR_ELT(reader, 0)) == nullptr) return R_NilValue;
  Predictor& predictor = *from_handle<PredictorHandle>(VECTOR_ELT(reader, 0)).predictor;
  SEXP keys = VECTOR_ELT(reader, 1);
  std::vector<ColumnData> columns;
  int64_t rows = 0;
  if (TYPEOF(data) == VECSXP) {
    columns = list_columns(data, keys, rows);
  } else if (Rf_isMatrix(data) && is_plain(data)) {
    rows = Rf_nrows(data);
    columns = matrix_columns(data, keys, as_flag(VECTOR_ELT(reader, 2)), predictor.layout);
  }
  if (!suits(predictor, columns, rows)) return R_NilValue;
  std::optional<PredictionArray> result;
  int64_t filled = 0;
  const auto write = [&](const RunValues& values) {
    const Tensor& batch = values[0];
    const int64_t count = batch.shape()[0];
    const Tensor matrix = batch.view(batch.type().with_shape({count, batch.elements() / count}));
    if (!result) result.emplace(matrix.type(), rows);
    result->write(matrix, filled);
    filled += count;
  };
  predictor.source.replace_data(std::move(columns), rows);
  while (filled < rows && predictor.loop.next(std::ref(write))) {
  }
  return result ? result->array() : R_NilValue;
}

const EntryPoints kPredictorEntries{ENTRY(cpp_predictor_new), ENTRY(cpp_predictor_set_dictionary),
                                    ENTRY(cpp_predictor_score)};
