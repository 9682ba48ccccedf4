#include <cmath>
#include <limits>
#include <unordered_set>
#include <vector>

#include "bridge/values/entry-points.h"
#include "core/fingerprint.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-arrays.h"
#include "bridge/runs/r-input.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

// The `handle` of the columns' layout, and their `tensors`.
SEXP cpp_batch_declare(SEXP graph, SEXP columns) {
  const BatchLayout layout = as_layout(columns);
  const BatchValues values = declare_batch(*as_graph(graph), layout);
  return RList()
      .add("handle", make_handle(BatchHandle{layout, values.blocks}))
      .add("tensors", r_tensors(as_graph(graph), values.columns))
      .finish();
}

// For each of `tensors`, whether any of `roots` is computed from it.
SEXP cpp_batch_is_used(SEXP graph, SEXP tensors, SEXP roots) {
  const std::vector<const Node*> nodes = dependencies(as_values(*as_graph(graph), roots));
  const std::unordered_set<const Node*> needed(nodes.begin(), nodes.end());
  std::vector<double> used;
  for (const Value& value : as_values(*as_graph(graph), tensors)) {
    used.push_back(static_cast<double>(needed.count(value.node.get())));
  }
  return r_array(Tensor::from_values(DType::kBool, {static_cast<int64_t>(used.size())}, used));
}

// The rows, from 1, in which a column is missing or is not finite once it is stored as `dtype`.
// Unlike is.finite(), this needs no memory the size of the column.
SEXP cpp_missing_rows(SEXP column, double rows, SEXP dtype) {
  const auto count = static_cast<int64_t>(rows);
  const ColumnData data = as_column_data(column, count);
  const double limit = as_string(dtype) == "float32" ? std::numeric_limits<float>::max()
                                                     : std::numeric_limits<double>::max();
  std::vector<bool> is_missing(count);
  const auto scan = [&](const auto* lane, const auto& is_present) {
    for (int64_t row = 0; row < count; ++row) {
      if (!is_present(lane[row])) is_missing[row] = true;
    }
  };
  for (const void* lane : data.lanes) {
    if (data.stored_as == DType::kFloat64) {
      scan(static_cast<const double*>(lane), [limit](double x) { return std::abs(x) <= limit; });
    } else {
      scan(static_cast<const int32_t*>(lane), [](int32_t x) { return x != kMissingInteger; });
    }
  }
  std::vector<double> missing;
  for (int64_t row = 0; row < count; ++row) {
    if (is_missing[row]) missing.push_back(static_cast<double>(row + 1));
  }
  return r_array(
      Tensor::from_values(DType::kInt32, {static_cast<int64_t>(missing.size())}, missing));
}

// One decimal number for a raw vector, or for all of some strings in their order.
SEXP cpp_fingerprint(SEXP x) {
  if (TYPEOF(x) == RAWSXP) return r_string(std::to_string(fingerprint64(as_bytes(x))));
  return r_string(std::to_string(fingerprint64(join(as_strings(x), {"\0", 1}))));
}

// The first row, from 1, with a number that is outside the limits or, if it must be, is not whole.
// NA if there is none. Missing values pass.
double cpp_first_row_outside(SEXP column, double low, double high, bool must_be_whole) {
  const int64_t rows = Rf_nrows(column);
  const ColumnData data = as_column_data(column, rows);
  for (const void* lane : data.lanes) {
    for (int64_t row = 0; row < rows; ++row) {
      const double x = data.at(lane, row);
      if (x < low || x > high || (must_be_whole && x > std::floor(x))) {
        return static_cast<double>(row + 1);
      }
    }
  }
  return NA_REAL;
}

const EntryPoints kInputEntries{ENTRY(cpp_batch_declare), ENTRY(cpp_batch_is_used),
                                ENTRY(cpp_missing_rows), ENTRY(cpp_fingerprint),
                                ENTRY(cpp_first_row_outside)};
