#include "graph/node.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "graph/op.h"

namespace tenterhook {
namespace {

std::atomic<uint64_t> next_serial{0};

}  // namespace

TENTERHOOK_DEFINE_COPIES(Value);

bool Value::is_operation() const { return node->types.empty(); }

bool Value::is(std::string_view op_name) const { return node->op.name == op_name; }

const TensorType& Value::type() const {
  require(!is_operation(), "`", node->name, "` is an operation and has no value.");
  return node->types[index];
}

std::string Value::name() const { return index == 0 ? node->name : text(node->name, ":", index); }

Node::Node(const OpDef& definition, Values operands, Attrs settings)
    : op(definition),
      inputs(std::move(operands)),
      attrs(std::move(settings)),
      serial(next_serial++) {}

// Releases a long chain of inputs in a loop; nested destructors would overflow the stack.
Node::~Node() {
  Values pending = std::move(inputs);
  while (!pending.empty()) {
    const Value last = std::move(pending.back());
    pending.pop_back();
    if (last.node.use_count() != 1) continue;
    Values& orphans = const_cast<Node&>(*last.node).inputs;
    std::move(orphans.begin(), orphans.end(), std::back_inserter(pending));
    orphans.clear();
  }
}

const Value& Node::input(size_t position) const {
  require(position < inputs.size(), op.name, " needs more than ", inputs.size(), " inputs.");
  return inputs[position];
}

Values Node::outputs() const {
  Values values{output(0)};
  for (int index = 1; index < static_cast<int>(types.size()); ++index) {
    values.push_back(output(index));
  }
  return values;
}

std::vector<const Node*> dependencies(const Values& roots,
                                      const std::function<bool(const Value&)>& is_given) {
  std::vector<const Node*> found;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Values& values) {
    for (const Value& value : values) {
      if (is_given && is_given(value)) continue;
      if (seen.insert(value.node.get()).second) found.push_back(value.node.get());
    }
  };
  visit(roots);
  for (size_t next = 0; next < found.size();) visit(found[next++]->inputs);
  std::sort(found.begin(), found.end(),
            [](const Node* a, const Node* b) { return a->serial < b->serial; });
  return found;
}

bool depends_on(const Values& roots, const Value& value) {
  const std::vector<const Node*> nodes = dependencies(roots);
  return std::find(nodes.begin(), nodes.end(), value.node.get()) != nodes.end();
}

}  // namespace tenterhook
