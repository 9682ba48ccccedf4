#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/tensor.h"
#include "core/text.h"

namespace tenterhook {

struct Subgraph;
using SubgraphPtr = std::shared_ptr<const Subgraph>;

/// One named setting. Single integers, flags and shapes are stored as Integers; single strings
/// and dtypes as Strings.
struct Attr {
  [[gnu::noinline]] Attr(std::string_view key, Integers integers);
  [[gnu::noinline]] Attr(std::string_view key, Strings strings);
  [[gnu::noinline]] Attr(std::string_view key, double number);
  [[gnu::noinline]] Attr(std::string_view key, Tensor tensor);
  [[gnu::noinline]] Attr(std::string_view key, int64_t integer);
  [[gnu::noinline]] Attr(std::string_view key, int integer);
  [[gnu::noinline]] Attr(std::string_view key, const Shape& shape);
  [[gnu::noinline]] Attr(std::string_view key, std::string string);
  [[gnu::noinline]] Attr(std::string_view key, DType dtype);
  [[gnu::noinline]] Attr(std::string_view key, SubgraphPtr subgraph);
  TENTERHOOK_DECLARE_COPIES(Attr);

  std::string name;
  std::variant<Integers, Strings, double, Tensor, SubgraphPtr> value;
};

/// The settings of a node that are fixed when it is built. Asking for one that is absent or of
/// another kind throws, unless the getter takes a fallback.
class Attrs {
 public:
  Attrs() = default;
  [[gnu::noinline]] Attrs(std::initializer_list<Attr> attrs);
  TENTERHOOK_DECLARE_COPIES(Attrs);

  /// Adds a setting, or replaces the one of the same name.
  Attrs& set(Attr attr);
  bool has(std::string_view name) const { return find(name) != nullptr; }

  const Integers& integers(std::string_view name) const;
  const Strings& strings(std::string_view name) const;
  const Tensor& tensor(std::string_view name) const;
  const Subgraph& subgraph(std::string_view name) const;
  double number(std::string_view name) const;
  double number(std::string_view name, double fallback) const;
  int64_t integer(std::string_view name) const { return integers(name).at(0); }
  bool flag(std::string_view name) const { return has(name) && integer(name) != 0; }
  Shape shape(std::string_view name) const { return Shape(integers(name)); }
  const std::string& string(std::string_view name) const { return strings(name).at(0); }
  DType dtype(std::string_view name) const { return parse_dtype(string(name)); }

  /// Appends bytes that are equal for two Attrs only if their settings are.
  void append_signature(std::string& signature) const;

 private:
  const Attr* find(std::string_view name) const;
  template <typename T>
  const T& get(std::string_view name) const;

  std::vector<Attr> attrs_;
};

}  // namespace tenterhook
