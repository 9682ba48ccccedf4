#pragma once

#include <memory>

#include "data/source.h"
#include "data/table_source.h"

namespace tenterhook {

/// The batches of `source`, less those with fewer rows than `batching` asks for.
std::unique_ptr<Source> whole_batches(std::unique_ptr<Source> source, const Batching& batching);

}  // namespace tenterhook
