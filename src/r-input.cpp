#include "r-input.h"

#include <utility>
#include <vector>

#include "handles.h"
#include "r-arrays.h"
#include "r-values.h"

namespace tenterhook {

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

TableSource as_source(const BatchLayout& layout, SEXP table) {
  const int64_t rows = as_integer(field(table, "rows"));
  std::vector<ColumnData> data;
  for (SEXP column : as_elements(field(table, "data")))
    data.push_back(as_column_data(column, rows));
  const Batching batching{
      as_integer(field(table, "batch_size")),
      as_optional_integer(field(table, "num_epochs")).value_or(Batching::kEndless),
      as_integer(field(table, "shuffle")) != 0, as_integer(field(table, "separates_epochs")) != 0};
  return {layout, std::move(data), rows, batching};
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
