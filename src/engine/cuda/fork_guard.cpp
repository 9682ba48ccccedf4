#include "cuda/fork_guard.h"

#include "core/error.h"
#include "core/platform.h"

namespace tenterhook::gpu {
namespace {

int64_t cuda_process = 0;

}  // namespace

bool is_cuda_inherited() { return cuda_process != 0 && cuda_process != process_id(); }

void claim_cuda() {
  const int64_t process = process_id();
  if (cuda_process == 0) cuda_process = process;
  if (cuda_process == process) return;
  fail(ErrorCode::kUnavailable,
       "This process was forked from one that had used the GPU, so it can't use the GPU.\nUse the "
       "CPU here, or start workers as new processes.");
}

}  // namespace tenterhook::gpu
