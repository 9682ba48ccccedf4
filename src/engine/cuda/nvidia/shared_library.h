#pragma once

#include <string>

namespace tenterhook::gpu {

/// A library that is loaded on request, and stays loaded. A failure is an unavailable error.
class SharedLibrary {
 public:
  /// Looks in `folder` first, and then where the system does.
  SharedLibrary(const std::string& folder, std::string file);

  template <typename Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  std::string file_;
  void* handle_;
};

}  // namespace tenterhook::gpu

/// A library's function, with the type that its header declares.
#define TENTERHOOK_FIND(library, function) (library).find<decltype(&(function))>(#function)
