#include "core/shared_library.h"

#if !defined(_WIN32)

#include <dlfcn.h>

#include "core/error.h"

namespace tenterhook {

SharedLibrary::SharedLibrary(const std::string& folder, const std::string& file)
    : path_(text(folder, "/", file)), handle_(dlopen(path_.c_str(), RTLD_LAZY)) {
  if (handle_ != nullptr) return;
  const std::string reason = dlerror();
  path_ = file;
  handle_ = dlopen(path_.c_str(), RTLD_LAZY);
  if (handle_ != nullptr) return;
  fail(ErrorCode::kUnavailable, "The library ", file, " can't be loaded: ", reason,
       ".\nInstall it, or add its folder to `LD_LIBRARY_PATH` before R starts.");
}

void SharedLibrary::publish_symbols() const { dlopen(path_.c_str(), RTLD_NOW | RTLD_GLOBAL); }

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address != nullptr) return address;
  fail(ErrorCode::kUnavailable, "The library ", path_, " has no symbol ", name, ".");
}

}  // namespace tenterhook

#endif
