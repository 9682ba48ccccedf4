#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "graph/builder.h"

namespace tenterhook {

/// An attribute of another format's op.
struct Setting {
  template <typename Content>
  [[gnu::noinline]] Setting(std::string_view key, const Content& content)
      : name(key), value(content) {}
  TENTERHOOK_DECLARE_COPIES(Setting);

  std::string name;
  std::variant<int64_t, bool, std::string, DType, Shape, Tensor, Integers, Strings,
               std::vector<DType>, std::vector<Shape>>
      value;
};
using Settings = std::vector<Setting>;

enum class ExportFormat { kSavedModel, kOnnx };

/// Writes our graph as another format's, by the rules of export_rules.h. Tensors there have names.
class GraphWriter {
 public:
  GraphWriter(const OpRegistry& ops, ExportFormat format) : builder_(ops), format_(format) {}
  virtual ~GraphWriter() = default;

  /// For rules that put our own ops in the place of one.
  Builder& builder() { return builder_; }

  void give(const Value& value, const std::string& name) { names_[value] = name; }
  /// Writes what these need, and gives their names. Throws, naming it, for an op with no rule.
  Strings write(const Values& values);
  /// Forgets all but the constants, so that the graph can be written again on other inputs.
  void start_again();

  /// Adds an op of the format, and gives the names of its outputs.
  virtual Strings emit(const std::string& type, const Strings& inputs, const Settings& settings,
                       int outputs) = 0;
  /// The same for an op with one output.
  [[gnu::noinline]] std::string op(std::string_view type, const Strings& inputs,
                                   const Settings& settings = {});
  /// This overload keeps the code of a call site small.
  [[gnu::noinline]] std::string op(std::string_view type,
                                   std::initializer_list<std::string_view> inputs,
                                   std::initializer_list<Setting> settings = {});
  virtual std::string constant(const Tensor& value) = 0;
  /// A variable of the model, which a format may keep apart from its graph.
  virtual std::string weight(const std::string& /*name*/, const Tensor& value) {
    return constant(value);
  }
  /// Axes, sizes and the like, in the integer type that the format has for them.
  std::string indices(const Integers& values, const Shape& shape);
  std::string indices(const Integers& values) {
    return indices(values, {static_cast<int64_t>(values.size())});
  }
  std::string index(int64_t value) { return indices({value}, {}); }

  /// For a SavedModel: the ops that its loader must run first.
  Strings initializers;

 private:
  Builder builder_;
  ExportFormat format_;
  std::unordered_map<Value, std::string, ValueHash> names_;
};

/// The elements of a tensor of strings. A missing one is "NA", and padding is empty.
Strings strings_of(const Tensor& tensor);

}  // namespace tenterhook
