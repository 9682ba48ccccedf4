#include "cuda/nvidia/shared_library.h"

#include <dlfcn.h>

#include <utility>

#include "core/error.h"

namespace tenterhook::gpu {

SharedLibrary::SharedLibrary(const std::string& folder, std::string file)
    : file_(std::move(file)), handle_(dlopen(text(folder, "/", file_).c_str(), RTLD_LAZY)) {
  if (handle_ != nullptr) return;
  const std::string reason = dlerror();
  handle_ = dlopen(file_.c_str(), RTLD_LAZY);
  if (handle_ != nullptr) return;
  fail(ErrorCode::kUnavailable, "The library ", file_, " can't be loaded: ", reason,
       ".\nInstall it, or add its folder to `LD_LIBRARY_PATH` before R starts.");
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address != nullptr) return address;
  fail(ErrorCode::kUnavailable, "The library ", file_, " has no function ", name, ".");
}

}  // namespace tenterhook::gpu
