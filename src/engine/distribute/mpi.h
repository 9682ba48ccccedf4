#pragma once

#include <memory>

#include "distribute/transport.h"

namespace tenterhook {

/// Throws an unavailable error in a build without MPI, or if MPI's library can't be loaded.
void check_has_mpi();

struct MpiJob {
  std::shared_ptr<Transport> transport;
  /// Among the ranks on this machine.
  int local_rank = 0;
};

/// Starts MPI, unless something else in the process has. Call it at most once, and use the result
/// on this thread only. Throws an unavailable error where check_has_mpi() would.
MpiJob start_mpi();

/// Another package may have ended it.
bool has_mpi_ended();

/// Ends MPI, if start_mpi() started it. Every rank must call it.
void end_mpi();

}  // namespace tenterhook
