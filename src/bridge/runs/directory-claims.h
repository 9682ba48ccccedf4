#pragma once

#include <memory>
#include <string>

#include "io/checkpoint_directory.h"

// R claims a run's directories before the run's hooks exist. These functions bring the two
// together.

namespace tenterhook {

/// Claims a directory for as long as the result lives.
std::shared_ptr<DirectoryClaim> claim_directory(const std::string& path);

/// The directory at `path`, under this process's newest claim on it or else on the directory above.
CheckpointDirectory claimed_directory(const std::string& path);

}  // namespace tenterhook
