#pragma once

#include <string>

#include "io/tensor_archive.h"

// What a checkpoint holds besides the variables. It goes under names that TensorFlow passes over.
// Format versions 1 and 2 differ only within the metadata and the states of R hooks:
//
//   tenterhook/format_version                    int64
//   tenterhook/metadata/...                      whatever the estimator says of itself
//   tenterhook/progress/position                 int64: steps since the input's first batch
//   tenterhook/progress/input                    int64: the input's fingerprint
//   tenterhook/progress/local/<variable>         local variables that the run had changed
//   tenterhook/progress/hooks/<kind>/<n>/...     the state of the n-th hook of that kind, from 1
//   tenterhook/progress/epochs                   int64: those that the hooks have seen end
//   tenterhook/iterators/<fingerprint>/<n>       int64[2]: an iterator's seed, and batches taken
//   tenterhook/best/<min or max>/<metric>        float64: a best checkpoint's score, negated if min
//
// A checkpoint of a finished run has no progress, and one of TensorFlow's has none of this.

namespace tenterhook {

struct RunMemory {
  NamedTensors metadata;
  /// Empty unless a run is unfinished.
  NamedTensors progress;
  NamedTensors iterators = {};
};

NamedTensors pack_checkpoint(NamedTensors variables, const RunMemory& memory);

/// Takes our own entries out of a checkpoint, leaving its variables. Throws a data-loss error for a
/// format version that is too new.
RunMemory unpack_checkpoint(NamedTensors& contents);

void add_under(NamedTensors& to, const std::string& prefix, const NamedTensors& tensors);
/// The entries whose names start with `prefix`, without it.
NamedTensors entries_under(const NamedTensors& tensors, const std::string& prefix);
/// A scalar entry. Throws a data-loss error if there is none.
double stored_number(const NamedTensors& tensors, const std::string& name);

}  // namespace tenterhook
