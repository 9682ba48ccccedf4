#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "responses/response.h"

namespace tenterhook {

/// What the caller of an exported model gives: a feature's raw values, with the batch first.
struct ServedInput {
  std::string name;
  Value placeholder;
  /// Whether it holds categories, of which a record may have fewer than the input's width.
  bool is_padded = false;
  /// Whether a record may lack it, and so count as missing.
  bool is_optional = false;
};

/// How one column of a prediction graph's batch follows from an input.
struct ColumnReading {
  Value column;
  size_t input;
  /// If there are any, the column holds each string's position among them.
  Strings levels = {};
  bool holds_integers = false;
};

/// A graph from raw inputs to predictions, in which constants stand for the variables.
struct ServedModel {
  const OpRegistry& ops;
  std::vector<ServedInput> inputs;
  Predictions outputs;
};

ServedModel serve(const OpRegistry& ops, const Predictions& predictions,
                  std::vector<ServedInput> inputs, const std::vector<ColumnReading>& readings,
                  const std::function<Tensor(const Value& variable)>& value_of);

/// The ids of hashed and crossed columns from which `outputs` are computed, less those that only go
/// into others. The same column may be there more than once, under one name.
Predictions hashed_ids(const Predictions& outputs);

Values values_of(const Predictions& predictions);

}  // namespace tenterhook
