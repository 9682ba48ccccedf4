#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <utility>

#include "graph/op.h"

namespace tenterhook {

/// An operand of a binary op: a value, or a number that takes the other operand's dtype. It only
/// refers to the value, so it serves as a parameter and nothing else.
struct Operand {
  Operand(const Value& given) : value(given ? &given : nullptr) {}
  Operand(double given) : number(given) {}

  const Value* value = nullptr;
  double number = 0;
};

/// Makes nodes. Gradient rules, lowerings and layers are written against this class; what happens
/// to a node once it is made is up to the subclass. This base class only checks it.
///
/// Axes count from 0, and negative axes from the end.
class Builder {
 public:
  explicit Builder(const OpRegistry& registry) : registry_(registry) {}
  virtual ~Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const OpRegistry& registry() const { return registry_; }

  /// Names the nodes that apply() makes from now on, so that a pass's nodes keep their origin.
  void name_after(const Node& original) { inherited_name_ = original.name; }

  /// Applies an op and returns all its outputs. Throws if the inputs don't suit it.
  Values apply(const OpDef& op, Values inputs, Attrs attrs);
  /// Applies an op and returns its first output.
  [[gnu::noinline]] Value op(std::string_view name, Values inputs, Attrs attrs = {});
  /// The same for inputs in braces. These overloads keep the code of a call site small.
  [[gnu::noinline]] Value op(std::string_view name, std::initializer_list<Value> inputs);
  [[gnu::noinline]] Value op(std::string_view name, std::initializer_list<Value> inputs,
                             const Attrs& attrs);
  /// Makes a node with no inputs. `name` may be empty.
  Value source(std::string_view op_name, TensorType type, std::string name, Attrs attrs = {});

  Value constant(const Tensor& value);
  Value scalar(DType dtype, double value) { return constant(Tensor::scalar(dtype, value)); }
  Value fill(const TensorType& type, double value);
  Value fill_like(const Value& like, double value);

  Value binary(std::string_view name, const Operand& x, const Operand& y);
  Value add(const Operand& x, const Operand& y) { return binary("Add", x, y); }
  Value sub(const Operand& x, const Operand& y) { return binary("Sub", x, y); }
  Value mul(const Operand& x, const Operand& y) { return binary("Mul", x, y); }
  Value div(const Operand& x, const Operand& y) { return binary("Div", x, y); }
  Value less(const Operand& x, const Operand& y) { return binary("Less", x, y); }
  Value clip(const Value& x, double low, double high);
  Value where(const Value& condition, const Operand& yes, const Operand& no);
  Value cast(const Value& x, DType dtype);

  Value matmul(const Value& a, const Value& b, bool transpose_a = false, bool transpose_b = false);
  /// Multiplies the matrices in the last two dimensions, and broadcasts the others.
  Value batch_matmul(const Value& a, const Value& b, bool transpose_a = false,
                     bool transpose_b = false);
  /// Applies the reduction called `name` over `axes`.
  Value reduce(std::string_view name, const Value& x, Integers axes, bool keep_dims = false);
  Value reduce_all(std::string_view name, const Value& x);
  Value sum(const Value& x) { return reduce_all("Sum", x); }
  Value mean(const Value& x) { return reduce_all("Mean", x); }

  /// `shape` may hold one kUnknown, which takes up the remaining elements.
  Value reshape(const Value& x, const Shape& shape);
  /// Like reshape(), but leaves the first `kept` dimensions as they are, known or not.
  Value reshape_rest(const Value& x, int kept, const Shape& rest);
  Value transpose(const Value& x, Integers order);
  Value expand_dims(const Value& x, int64_t axis);
  Value concat(Values parts, int64_t axis);
  Value slice(const Value& x, int64_t axis, int64_t begin, int64_t size);
  Value gather(const Value& table, const Value& ids, int64_t axis = 0);
  Value group(Values operations) { return op("Group", std::move(operations)); }

 protected:
  /// Takes a node whose types are set, and returns the values that stand for its outputs.
  virtual Values emit(const std::shared_ptr<Node>& node) { return node->outputs(); }

 private:
  std::pair<Value, Value> as_values(const Operand& x, const Operand& y);

  const OpRegistry& registry_;
  std::string inherited_name_;
};

}  // namespace tenterhook
