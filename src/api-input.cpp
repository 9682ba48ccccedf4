#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_set>
#include <vector>

#include "bridge/values/entry-points.h"
#include "core/fingerprint.h"
#include "core/word_index.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-arrays.h"
#include "bridge/runs/r-input.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

namespace {

struct WordIndexHandle {
  static constexpr const char* kName = "index of words";
  Dictionary words;
};

}  // namespace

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

// Returns the positions, from 1, of the values that are missing or are not between two limits.
// Unlike R's comparisons, this needs no memory the size of the column.
SEXP cpp_positions_outside(SEXP column, double low, double high) {
  std::vector<double> positions;
  const auto scan = [&](const auto* values, const auto& is_inside) {
    for (R_xlen_t i = 0, count = XLENGTH(column); i < count; ++i) {
      if (!is_inside(values[i])) positions.push_back(static_cast<double>(i + 1));
    }
  };
  const auto is_between = [=](double x) { return x >= low && x <= high; };
  if (TYPEOF(column) != REALSXP) {
    scan(INTEGER_RO(column), [=](int32_t x) { return x != kMissingInteger && is_between(x); });
  } else if (Rf_inherits(column, "integer64")) {
    scan(reinterpret_cast<const int64_t*>(REAL_RO(column)),
         [](int64_t x) { return x != std::numeric_limits<int64_t>::min(); });
  } else {
    scan(REAL_RO(column), is_between);
  }
  return r_numbers(positions);
}

SEXP cpp_word_index(SEXP words) {
  return make_handle(WordIndexHandle{make_dictionary(as_strings(words))});
}

// Does what match() does, in a time that does not grow with the index.
SEXP cpp_match_words(SEXP words, SEXP index) {
  const Strings wanted = as_strings(words);
  const Tensor positions({DType::kInt32, {static_cast<int64_t>(wanted.size())}});
  for (size_t i = 0; i < wanted.size(); ++i) {
    const int32_t found = find_word(from_handle<WordIndexHandle>(index).words, wanted[i]);
    positions.data<int32_t>()[i] = found < 0 ? kMissingInteger : found + 1;
  }
  return r_array(positions);
}

bool cpp_draws_random_numbers(SEXP graph, SEXP roots) {
  const std::vector<const Node*> nodes = dependencies(as_values(*as_graph(graph), roots));
  return std::any_of(nodes.begin(), nodes.end(),
                     [](const Node* node) { return node->op.name == "RandomState"; });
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

const EntryPoints kInputEntries{ENTRY(cpp_batch_declare),     ENTRY(cpp_batch_is_used),
                                ENTRY(cpp_positions_outside), ENTRY(cpp_word_index),
                                ENTRY(cpp_match_words),       ENTRY(cpp_draws_random_numbers),
                                ENTRY(cpp_fingerprint),       ENTRY(cpp_first_row_outside)};
