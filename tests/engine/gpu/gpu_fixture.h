#pragma once

#include <gtest/gtest.h>

#include "cuda/gpu.h"
#include "support/support.h"

namespace tenterhook {

/// For tests that run on whichever GPU the program has, simulated or real.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      find_gpus();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static std::shared_ptr<Device> gpu(const AcceleratorOptions& options = {}) {
    return make_gpu_device(options, make_device(1));
  }
};

}  // namespace tenterhook
