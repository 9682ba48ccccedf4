#pragma once

#include "data/batch_layout.h"

namespace tenterhook {

/// An input's layout and its placeholders in one graph.
struct BatchHandle {
  static constexpr const char* kName = "batch";
  BatchLayout layout;
  Values blocks;
};

}  // namespace tenterhook
