#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace tenterhook {

/// Entries by name, for tables that many statements fill. With a plain map, each of those
/// statements would compile the map's search and insertion again.
template <typename Entry>
class Registry {
 public:
  /// Adds the entry if it is absent.
  [[gnu::noinline]] Entry& operator[](std::string_view name) { return entries_[std::string(name)]; }

  bool has(const std::string& name) const { return entries_.count(name) > 0; }
  const Entry& at(const std::string& name) const { return entries_.at(name); }

 private:
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace tenterhook
