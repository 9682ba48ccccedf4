#include "placement/probe.h"

namespace tenterhook {

// A build without CUDA has no kernel to probe, so it links this file in place of probes/.
Probes all_probes() { return {}; }

}  // namespace tenterhook
