#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/tensor.h"
#include "graph/attrs.h"

namespace tenterhook {

struct EagerState;
struct Node;
struct OpDef;
using NodePtr = std::shared_ptr<const Node>;

/// One output of a node, or the node itself if it has none (an operation, such as an update).
/// A Value owns its node, and through it everything from which it is computed.
struct Value {
  Value() = default;
  Value(NodePtr producer, int output = 0) : node(std::move(producer)), index(output) {}
  TENTERHOOK_DECLARE_COPIES(Value);

  NodePtr node;
  int index = 0;

  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Value& other) const { return node == other.node && index == other.index; }
  bool operator!=(const Value& other) const { return !(*this == other); }

  bool is_operation() const;
  /// Whether the op called `op_name` produces this value.
  bool is(std::string_view op_name) const;
  /// Throws if this is an operation.
  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return shape().rank(); }
  std::string name() const;
};

using Values = std::vector<Value>;

struct ValueHash {
  size_t operator()(const Value& value) const {
    return std::hash<const Node*>()(value.node.get()) + value.index;
  }
};

/// One use of an op. Made by a Builder and never changed afterwards.
struct Node : std::enable_shared_from_this<Node> {
  Node(const OpDef& definition, Values operands, Attrs settings);
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// Throws if there is no such input.
  const Value& input(size_t position) const;
  Value output(int index = 0) const { return {shared_from_this(), index}; }
  /// Every output, or the operation itself.
  Values outputs() const;

  const OpDef& op;
  Values inputs;
  Attrs attrs;
  std::vector<TensorType> types;
  std::string name;
  /// The code that made the node, in words for an error. See Graph::describe_new_nodes().
  std::shared_ptr<const std::string> origin;
  /// Null unless the node was made, and run, in eager mode.
  std::shared_ptr<EagerState> eager;
  /// Rises with each node made, so sorting by it puts inputs first and keeps the author's order.
  const uint64_t serial;
};

/// The nodes that `roots` depend on, their own included, oldest first. The search does not pass
/// through, or list the node of, a value for which `is_given` is true.
std::vector<const Node*> dependencies(const Values& roots,
                                      const std::function<bool(const Value&)>& is_given = nullptr);

/// Whether `value` is one of `roots`, or any of them is computed from it.
bool depends_on(const Values& roots, const Value& value);

}  // namespace tenterhook
