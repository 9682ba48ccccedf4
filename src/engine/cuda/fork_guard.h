#pragma once

namespace tenterhook::gpu {

/// Throws if this process was forked from one that had used CUDA, which does not survive that.
/// Otherwise notes that this one now does.
void claim_cuda();
bool is_cuda_inherited();

}  // namespace tenterhook::gpu
