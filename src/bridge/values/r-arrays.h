#pragma once

#include <cstdint>

#include "data/table_source.h"
#include "graph/node.h"
#include "bridge/values/r-object.h"

// R's column-major arrays to and from row-major tensors: `a[i, j, k]` is element (i, j, k). Nothing
// else in the package knows that the two orders differ.

namespace tenterhook {

/// A vector of one element is a scalar. Throws unless `dtype` can hold every value exactly, floats'
/// rounding aside.
Tensor as_tensor(SEXP x, DType dtype);

/// A value to feed or assign to `target`. A plain vector may stand for a matrix of one column.
Tensor as_tensor_for(const Value& target, SEXP x);

/// Points into a double, integer, logical or raw vector or array whose first dimension is the row,
/// or into what R's as_ragged() makes.
ColumnData as_column_data(SEXP x, int64_t rows);

// These three call R's allocator, so they belong inside r_protect(). They don't throw.

/// Floats and int64 become doubles. A tensor of fewer than two dimensions gets no `dim`, and an
/// empty Tensor becomes NULL. `spare` is an earlier result that only its list holds, and that the
/// new one may overwrite.
SEXP unprotected_r_array(const Tensor& tensor, SEXP spare = R_NilValue);
SEXP unprotected_blank_r_array(const TensorType& type);
/// Copies `rows` into an array of `total_rows` rows, from `first_row` on.
void unprotected_copy_rows(const Tensor& rows, SEXP array, int64_t first_row, int64_t total_rows);

RObject r_array(const Tensor& tensor);
/// A double vector, with `NA` for an unknown dimension.
RObject r_shape(const Shape& shape);

}  // namespace tenterhook
