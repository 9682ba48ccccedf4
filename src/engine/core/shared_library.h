#pragma once

#include <string>

namespace tenterhook {

/// A library that is loaded on request, and stays loaded. A failure is an unavailable error.
/// Windows builds have no optional library, and so no definition of this class.
class SharedLibrary {
 public:
  /// Looks in `folder` first, and then where the system does.
  SharedLibrary(const std::string& folder, const std::string& file);

  /// The address of a function or a variable, as a `Pointer`.
  template <typename Pointer>
  Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

  /// Lets libraries that are loaded later, such as this one's plug-ins, use its symbols.
  void publish_symbols() const;

 private:
  void* address_of(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace tenterhook

/// A library's function, with the type that its header declares.
#define TENTERHOOK_FIND(library, function) (library).find<decltype(&(function))>(#function)
