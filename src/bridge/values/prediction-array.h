#pragma once

#include "bridge/values/r-arrays.h"
#include "bridge/values/r-calls.h"

namespace tenterhook {

/// Writes each batch of one prediction straight into the R array that is returned.
class PredictionArray {
 public:
  PredictionArray(const TensorType& first_batch, int64_t rows) : type_(first_batch) {
    type_.shape[0] = rows;
    type_.shape.elements();  // Throws if the whole is impossibly large.
    array_ = r_protect([this] { return unprotected_blank_r_array(type_); });
  }

  void write(const Tensor& batch, int64_t first_row) {
    Shape whole = batch.shape();
    whole[0] = type_.shape[0];
    require(whole == type_.shape, "A prediction's shape changed between batches, to ",
            batch.shape(), ".");
    r_protect([&] {
      unprotected_copy_rows(batch, array_, first_row, type_.shape[0]);
      return R_NilValue;
    });
  }

  SEXP array() const { return array_; }

 private:
  TensorType type_;
  RObject array_;
};

}  // namespace tenterhook
