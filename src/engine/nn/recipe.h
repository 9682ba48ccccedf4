#pragma once

#include <string>

#include "graph/attrs.h"

namespace tenterhook {

/// An initializer, schedule or optimizer as plain data: which one, and its settings. The header of
/// each family lists its kinds and their settings.
struct Recipe {
  std::string kind;
  Attrs settings;
};

}  // namespace tenterhook
