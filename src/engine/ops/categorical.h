#pragma once

#include <cstdint>

// A categorical value is an int32 matrix of ids, with a row for each example. Rows that have fewer
// values than others are padded with kAbsentId.

namespace tenterhook {

/// A value that a vocabulary does not list. It has no weights, but takes part in crosses.
constexpr int32_t kUnlistedId = -1;
constexpr int32_t kAbsentId = -2;

}  // namespace tenterhook
