#pragma once

#include <cstdint>

#include "core/error.h"

namespace tenterhook {

/// Throws unless each row's length is from 0 to `limit`. `kind` says what it is the length of.
inline void check_lengths(const int32_t* lengths, int64_t rows, int64_t limit, const char* kind) {
  for (int64_t row = 0; row < rows; ++row) {
    if (lengths[row] >= 0 && lengths[row] <= limit) continue;
    fail(ErrorCode::kBadData, "The ", kind, " length ", lengths[row], ", in row ", row + 1,
         " of its batch, is not from 0 to ", limit, ", the number of positions.");
  }
}

}  // namespace tenterhook
