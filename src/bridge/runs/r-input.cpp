#include "bridge/runs/r-input.h"

#include <utility>
#include <vector>

#include "core/fingerprint.h"
#include "data/stream_source.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-values.h"
#include "data/whole_batches.h"

namespace tenterhook {
namespace {

std::vector<ColumnData> as_columns(SEXP list, int64_t rows) {
  std::vector<ColumnData> data;
  for (SEXP column : as_elements(list)) data.push_back(as_column_data(column, rows));
  return data;
}

/// Calls the functions that R's window_reader() makes.
class RWindowReader final : public WindowReader {
 public:
  explicit RWindowReader(SEXP functions) : functions_(functions) {}

  void open(uint32_t order) override { r_call(field(functions_, "open"), {r_number(order)}); }

  int64_t advance() override {
    window_ = R_NilValue;
    return rows_ = as_integer(r_call(field(functions_, "advance")));
  }

  StreamWindow read() override {
    window_ = r_call(field(functions_, "read"));
    StreamWindow window{as_columns(field(window_, "data"), rows_), {}, rows_};
    for (SEXP words : as_elements(field(window_, "dictionaries"))) {
      window.dictionaries.push_back(std::make_shared<const Strings>(as_strings(words)));
    }
    return window;
  }

 private:
  SEXP functions_;
  RObject window_;
  int64_t rows_ = 0;
};

}  // namespace

BatchLayout as_layout(SEXP columns) {
  std::vector<Column> declared;
  for (SEXP column : as_elements(columns)) {
    TensorType type{parse_dtype(as_string(field(column, "dtype"))),
                    Shape(as_integers(field(column, "shape")))};
    if (type.dtype == DType::kString) {
      type.dictionary = std::make_shared<const Strings>(as_strings(field(column, "dictionary")));
    }
    declared.push_back({as_string(field(column, "name")), type,
                        static_cast<int>(as_integer(field(column, "group")))});
  }
  return BatchLayout(std::move(declared));
}

namespace {

std::unique_ptr<Source> as_all_batches(const BatchLayout& layout, SEXP table,
                                       const Batching& batching) {
  SEXP stream = field(table, "stream");
  if (Rf_isNull(stream)) {
    const int64_t rows = as_integer(field(table, "rows"));
    std::vector<ColumnData> columns = as_columns(field(table, "data"), rows);
    for (const int64_t place : as_integers(field(table, "unread"))) {
      columns.at(place).is_unread = true;
    }
    auto source = std::make_unique<TableSource>(layout, std::move(columns), rows, batching);
    if (SEXP chosen = field(table, "chosen"); !Rf_isNull(chosen)) {
      source->choose_rows(as_integers(chosen));
    }
    return source;
  }
  const uint64_t fingerprint =
      fingerprint64(text(as_string(field(stream, "fingerprint")), " ", batching.batch_size, " ",
                         batching.epochs, " ", batching.shuffle, " ", batching.separates_epochs));
  return std::make_unique<StreamSource>(
      layout, std::make_unique<RWindowReader>(stream),
      StreamOptions{batching, as_integer(field(stream, "shuffle_rows")),
                    as_flag(field(stream, "has_fixed_length")), fingerprint});
}

}  // namespace

std::unique_ptr<Source> as_source(const BatchLayout& layout, SEXP table) {
  const Batching batching{
      as_integer(field(table, "batch_size")),
      as_optional_integer(field(table, "num_epochs")).value_or(Batching::kEndless),
      as_flag(field(table, "shuffle")), as_flag(field(table, "separates_epochs"))};
  std::unique_ptr<Source> source = as_all_batches(layout, table, batching);
  if (!as_flag(field(table, "drop_remainder"))) return source;
  return whole_batches(std::move(source), batching);
}

BatchHandle as_batch(SEXP handles) {
  BatchHandle whole{BatchLayout(std::vector<Column>()), {}};
  for (SEXP handle : as_elements(handles)) {
    const BatchHandle& part = from_handle<BatchHandle>(handle);
    whole.layout.append(part.layout);
    whole.blocks.insert(whole.blocks.end(), part.blocks.begin(), part.blocks.end());
  }
  return whole;
}

BatchReads as_batch_reads(SEXP handles) {
  BatchReads reads;
  for (SEXP handle : as_elements(handles))
    reads.push_back(from_handle<BatchReadHandle>(handle).read);
  return reads;
}

}  // namespace tenterhook
