#include "bridge/values/r-arrays.h"

#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"

namespace tenterhook {
namespace {

/// Calls `visit(row-major position, column-major position)` for each element of `shape`, as part of
/// an R array whose first dimension is `leading`.
template <typename Visit>
void for_each_position(const Shape& shape, int64_t elements, int64_t leading, const Visit& visit) {
  std::array<int64_t, Shape::kMaxRank> strides{1, leading};
  for (int axis = 2; axis < shape.rank(); ++axis)
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  std::array<int64_t, Shape::kMaxRank> index{};
  int64_t in_r = 0;
  for (int64_t position = 0; position < elements; ++position) {
    visit(position, in_r);
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      in_r += strides[axis];
      if (++index[axis] < shape[axis]) break;
      in_r -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
}

int64_t leading_dim(const Shape& shape) { return shape.rank() == 0 ? 1 : shape[0]; }

Shape dims_of(SEXP x) {
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  if (Rf_isNull(dim)) return {Rf_xlength(x)};
  Shape shape;
  for (R_xlen_t axis = 0; axis < XLENGTH(dim); ++axis) shape.push_back(INTEGER_ELT(dim, axis));
  return shape;
}

/// The elements of a double, integer or logical vector. A column may also be integer64 or raw.
/// Expanding an ALTREP vector can jump.
const void* elements_of(SEXP x, bool is_column = false) {
  require(Rf_isNumeric(x) ? is_column || !Rf_inherits(x, "integer64")
                          : is_column && TYPEOF(x) == RAWSXP,
          "Expected plain numbers or logical values, not ",
          Rf_isObject(x) ? "an object with a class" : Rf_type2char(TYPEOF(x)), ".");
  if (ALTREP(x) == 0) return DATAPTR_RO(x);
  const void* data = nullptr;
  r_protect([&] {
    data = DATAPTR_RO(x);
    return R_NilValue;
  });
  return data;
}

template <typename T>
T exactly(double value, DType dtype) {
  if constexpr (std::is_integral_v<T>) {
    const auto limit = static_cast<double>(std::numeric_limits<T>::max()) + 1;
    const bool fits = dtype == DType::kBool
                          ? value == 0 || value == 1
                          : value == std::trunc(value) && value >= -limit && value < limit;
    if (!fits) {
      fail(ErrorCode::kInvalidArgument, "The value ",
           R_IsNA(value) != 0 ? "NA" : format_number(value), " does not fit ", dtype, ".");
    }
  }
  return static_cast<T>(value);
}

Tensor fill_from_r(SEXP x, const TensorType& type) {
  require(type.dtype != DType::kString, "Strings can enter a graph only as an input's columns.");
  const void* data = elements_of(x);
  const bool is_double = TYPEOF(x) == REALSXP;
  Tensor tensor(type);
  visit_dtype(type.dtype, [&](auto zero) {
    using T = decltype(zero);
    for_each_position(type.shape, tensor.elements(), leading_dim(type.shape),
                      [&](int64_t to, int64_t from) {
                        double value = 0;
                        if (is_double) {
                          value = static_cast<const double*>(data)[from];
                        } else {
                          const int whole = static_cast<const int*>(data)[from];
                          value = whole == NA_INTEGER ? NA_REAL : whole;
                        }
                        tensor.data<T>()[to] = exactly<T>(value, type.dtype);
                      });
  });
  return tensor;
}

SEXPTYPE r_type_of(DType dtype) {
  if (dtype == DType::kString) return STRSXP;
  if (dtype == DType::kBool) return LGLSXP;
  return dtype == DType::kInt32 ? INTSXP : REALSXP;
}

}  // namespace

Tensor as_tensor(SEXP x, DType dtype) {
  const bool is_scalar = Rf_xlength(x) == 1 && !Rf_isArray(x);
  return fill_from_r(x, {dtype, is_scalar ? Shape() : dims_of(x)});
}

Tensor as_tensor_for(const Value& target, SEXP x) {
  const Shape& wanted = target.shape();
  Shape shape = dims_of(x);
  if (shape.rank() == 1 && wanted.rank() == 0 && shape[0] == 1) shape = {};
  while (!Rf_isArray(x) && shape.rank() < wanted.rank() && wanted[shape.rank()] == 1) {
    shape.push_back(1);
  }
  const TensorType type{target.dtype(), shape};
  try {
    return fill_from_r(x, type);
  } catch (const Error& error) {
    fail(error.code(), "`", target.name(), "` can't take this value.\n", error.what());
  }
}

ColumnData as_column_data(SEXP x, int64_t rows) {
  const auto* start = static_cast<const std::byte*>(elements_of(x, true));
  const Shape dims = dims_of(x);
  const DType wide = Rf_inherits(x, "integer64") ? DType::kInt64 : DType::kFloat64;
  const DType narrow = TYPEOF(x) == RAWSXP ? ColumnData::kByte : DType::kInt32;
  ColumnData data{TYPEOF(x) == REALSXP ? wide : narrow, {}};
  if (Rf_inherits(x, "tenterhook_ragged")) {
    SEXP ends = Rf_getAttrib(x, Rf_install("ends"));
    require(TYPEOF(ends) == INTSXP && rows > 0 && XLENGTH(ends) == rows && INTEGER(ends)[0] >= 0 &&
                std::is_sorted(INTEGER(ends), INTEGER(ends) + rows) &&
                INTEGER(ends)[rows - 1] == XLENGTH(x),
            "A ragged column's rows don't match its values.");
    return {
        data.stored_as, {start}, INTEGER(ends), Rf_asReal(Rf_getAttrib(x, Rf_install("padding")))};
  }
  require(dims[0] == rows, "A column has ", dims[0], " rows, not ", rows, ".");
  const Shape row = dims.slice(1, dims.rank());
  const int64_t lane_bytes = rows * size_of(data.stored_as);
  data.lanes.reserve(row.elements());
  for_each_position(row, row.elements(), leading_dim(row), [&](int64_t /*position*/, int64_t lane) {
    data.lanes.push_back(start + lane * lane_bytes);
  });
  return data;
}

SEXP unprotected_blank_r_array(const TensorType& type) {
  const Shape& shape = type.shape;
  R_xlen_t length = 1;
  for (const int64_t dim : shape) length *= dim;
  SEXP array = PROTECT(Rf_allocVector(r_type_of(type.dtype), length));
  if (shape.rank() > 1) {
    SEXP dim = PROTECT(Rf_allocVector(INTSXP, shape.rank()));
    for (int axis = 0; axis < shape.rank(); ++axis)
      INTEGER(dim)[axis] = static_cast<int>(shape[axis]);
    Rf_setAttrib(array, R_DimSymbol, dim);
    UNPROTECT(1);
  }
  UNPROTECT(1);
  return array;
}

void unprotected_copy_rows(const Tensor& rows, SEXP array, int64_t first_row, int64_t total_rows) {
  const auto copy_into = [&](auto* out) {
    using Out = std::remove_pointer_t<decltype(out)>;
    visit_dtype(rows.dtype(), [&](auto zero) {
      const auto* values = rows.data<decltype(zero)>();
      for_each_position(rows.shape(), rows.elements(), total_rows, [&](int64_t from, int64_t to) {
        out[first_row + to] = static_cast<Out>(values[from]);
      });
    });
  };
  if (TYPEOF(array) == REALSXP) return copy_into(REAL(array));
  if (TYPEOF(array) == INTSXP) return copy_into(INTEGER(array));
  if (TYPEOF(array) == LGLSXP) return copy_into(LOGICAL(array));
  const Strings& words = *rows.type().dictionary;
  for_each_position(rows.shape(), rows.elements(), total_rows, [&](int64_t from, int64_t to) {
    const int32_t code = rows.data<int32_t>()[from];
    const bool is_word = code >= 0 && static_cast<size_t>(code) < words.size();
    SET_STRING_ELT(array, first_row + to,
                   is_word ? Rf_mkCharCE(words[code].c_str(), CE_UTF8) : NA_STRING);
  });
}

SEXP unprotected_r_array(const Tensor& tensor, SEXP spare) {
  if (!tensor) return R_NilValue;
  if (tensor.shape().rank() == 0 && r_type_of(tensor.dtype()) == REALSXP) {
    const bool fits = TYPEOF(spare) == REALSXP && XLENGTH(spare) == 1 && !Rf_isArray(spare);
    if (!fits) return Rf_ScalarReal(tensor.at(0));
    REAL(spare)[0] = tensor.at(0);
    return spare;
  }
  SEXP array = PROTECT(unprotected_blank_r_array(tensor.type()));
  unprotected_copy_rows(tensor, array, 0, leading_dim(tensor.shape()));
  UNPROTECT(1);
  return array;
}

RObject r_array(const Tensor& tensor) {
  return r_protect([&tensor] { return unprotected_r_array(tensor); });
}

RObject r_shape(const Shape& shape) {
  std::vector<double> dims;
  for (const int64_t dim : shape)
    dims.push_back(dim == kUnknown ? NA_REAL : static_cast<double>(dim));
  return r_numbers(dims);
}

}  // namespace tenterhook
