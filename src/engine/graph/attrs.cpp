#include "graph/attrs.h"

#include <cstring>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

void append_bytes(std::string& signature, const void* bytes, size_t size) {
  signature += text(size, ":");
  if (size > 0) signature.append(static_cast<const char*>(bytes), size);
}

void append_value(std::string& signature, const Integers& integers) {
  append_bytes(signature, integers.data(), integers.size() * sizeof(int64_t));
}

void append_value(std::string& signature, const Strings& strings) {
  for (const std::string& string : strings) append_bytes(signature, string.data(), string.size());
}

void append_value(std::string& signature, double number) {
  append_bytes(signature, &number, sizeof(number));
}

// A large tensor is compared by address: missing a duplicate is cheaper than reading it.
void append_value(std::string& signature, const Tensor& tensor) {
  constexpr int64_t kComparedBytes = 4096;
  signature += text(tensor.type(), reinterpret_cast<uintptr_t>(tensor.type().dictionary.get()));
  if (tensor.bytes() <= kComparedBytes) {
    append_bytes(signature, tensor.raw(), tensor.bytes());
  } else {
    signature += text("@", reinterpret_cast<uintptr_t>(tensor.raw()));
  }
}

void append_value(std::string& signature, const SubgraphPtr& subgraph) {
  signature += text("@", reinterpret_cast<uintptr_t>(subgraph.get()));
}

}  // namespace

TENTERHOOK_DEFINE_COPIES(Attr);
TENTERHOOK_DEFINE_COPIES(Attrs);

Attr::Attr(std::string_view key, Integers integers) : name(key), value(std::move(integers)) {}
Attr::Attr(std::string_view key, Strings strings) : name(key), value(std::move(strings)) {}
Attr::Attr(std::string_view key, double number) : name(key), value(number) {}
Attr::Attr(std::string_view key, Tensor tensor) : name(key), value(std::move(tensor)) {}
Attr::Attr(std::string_view key, int64_t integer) : Attr(key, Integers{integer}) {}
Attr::Attr(std::string_view key, int integer) : Attr(key, Integers{integer}) {}
Attr::Attr(std::string_view key, const Shape& shape) : Attr(key, shape.to_vector()) {}
Attr::Attr(std::string_view key, std::string string) : Attr(key, Strings{std::move(string)}) {}
Attr::Attr(std::string_view key, DType dtype) : Attr(key, to_string(dtype)) {}
Attr::Attr(std::string_view key, SubgraphPtr subgraph) : name(key), value(std::move(subgraph)) {}

const Attr* Attrs::find(std::string_view name) const {
  for (const Attr& attr : attrs_) {
    if (attr.name == name) return &attr;
  }
  return nullptr;
}

template <typename T>
const T& Attrs::get(std::string_view name) const {
  const Attr* attr = find(name);
  const T* value = attr == nullptr ? nullptr : std::get_if<T>(&attr->value);
  if (value == nullptr) {
    fail(ErrorCode::kInvalidArgument, "The setting `", name, "` is missing or of the wrong kind.");
  }
  return *value;
}

Attrs::Attrs(std::initializer_list<Attr> attrs) : attrs_(attrs) {}

Attrs& Attrs::set(Attr attr) {
  if (const Attr* existing = find(attr.name)) {
    attrs_[existing - attrs_.data()] = std::move(attr);
  } else {
    attrs_.push_back(std::move(attr));
  }
  return *this;
}

const Integers& Attrs::integers(std::string_view name) const { return get<Integers>(name); }
const Strings& Attrs::strings(std::string_view name) const { return get<Strings>(name); }
const Tensor& Attrs::tensor(std::string_view name) const { return get<Tensor>(name); }
const Subgraph& Attrs::subgraph(std::string_view name) const { return *get<SubgraphPtr>(name); }
double Attrs::number(std::string_view name) const { return get<double>(name); }

double Attrs::number(std::string_view name, double fallback) const {
  return has(name) ? number(name) : fallback;
}

void Attrs::append_signature(std::string& signature) const {
  for (const Attr& attr : attrs_) {
    signature += text(";", attr.name, "=", attr.value.index(), "/");
    std::visit([&signature](const auto& value) { append_value(signature, value); }, attr.value);
  }
}

}  // namespace tenterhook
