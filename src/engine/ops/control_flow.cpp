// Ops whose settings are subgraphs. runtime/control_flow.h runs those that are not lowered away.

#include <limits>

#include "core/error.h"
#include "graph/autodiff.h"
#include "graph/subgraph.h"
#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

constexpr int kAllOutputs = std::numeric_limits<int>::max();

/// The `count` values from `first` on, or all the rest.
Values span_of(const Values& values, size_t first, size_t count = kAllOutputs) {
  const auto begin = values.begin() + static_cast<ptrdiff_t>(first);
  return {begin, begin + static_cast<ptrdiff_t>(std::min(count, values.size() - first))};
}

/// The values of all the lists in turn, less the empty ones.
Values chained(std::initializer_list<Values> lists) {
  Values all;
  for (const Values& list : lists) {
    for (const Value& value : list) {
      if (value) all.push_back(value);
    }
  }
  return all;
}

/// Undoes chained(): puts the values from `next` on in the places of those that `pattern` has.
Values unchained(Values pattern, const Values& values, size_t& next) {
  for (Value& value : pattern) {
    if (value) value = values.at(next++);
  }
  return pattern;
}

/// Like pull_back(), with zeros for each of `xs` on which nothing depends.
Values pull_back_or_zeros(Builder& b, const Values& ys, const Values& seeds, const Values& xs) {
  Values found = pull_back(b, ys, seeds, xs);
  for (size_t i = 0; i < xs.size(); ++i) {
    if (xs[i] && !found[i]) found[i] = b.fill_like(xs[i], 0);
  }
  return found;
}

void check_condition(const TensorType& type) {
  require(type.dtype == DType::kBool && type.shape.rank() == 0,
          "A condition must be one logical value, not ", type, ".");
}

bool could_be_same(const TensorType& a, const TensorType& b) {
  return a.dtype == b.dtype && a.dictionary == b.dictionary && a.shape.is_compatible_with(b.shape);
}

void check_carried(const Types& before, const Types& after, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    require(could_be_same(before.at(i), after.at(i)), "A value that a loop carries starts as ",
            before[i], ", but its body makes it ", after[i],
            ".\nEach must keep its dtype and its shape.");
  }
}

// Takes a condition and the arguments of the subgraphs `yes` and `no`, and runs one of them.
Types infer_cond(const Node& node) {
  check_condition(node.input(0).type());
  const Types arguments = types_of(span_of(node.inputs, 1));
  Types yes = node.attrs.subgraph("yes").result_types(arguments);
  const Types no = node.attrs.subgraph("no").result_types(arguments);
  for (size_t i = 0; i < yes.size(); ++i) {
    require(could_be_same(yes[i], no.at(i)), "One branch gives ", yes[i], ", but the other gives ",
            no[i], ".");
    yes[i].shape = merge_shapes(node, yes[i].shape, no[i].shape);
  }
  return yes;
}

Values cond_gradient(Builder& b, const Node& node, const Values& grads,
                     const std::vector<bool>& is_wanted) {
  Values wanted = node.inputs;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (!is_wanted[i]) wanted[i] = {};
  }
  const Values arguments = chained({span_of(node.inputs, 1), grads});
  Attrs settings;
  for (const char* branch : {"yes", "no"}) {
    const auto backward = [&](Builder& inner, const Values& x) {
      Values xs(wanted.size() - 1);
      for (size_t i = 0; i < xs.size(); ++i) {
        if (is_wanted[i + 1]) xs[i] = x[i];
      }
      size_t next = xs.size();
      const Values seeds = unchained(grads, x, next);
      return chained(
          {pull_back_or_zeros(inner, node.attrs.subgraph(branch).call(inner, x), seeds, xs)});
    };
    settings.set({branch, make_subgraph(b.registry(), types_of(arguments), backward)});
  }
  size_t next = 0;
  return unchained(wanted, b.apply(node.op, chained({{node.input(0)}, arguments}), settings), next);
}

// Replaces its first `carries` inputs by the results of `body` for as long as `condition` holds.
// Both subgraphs take all the inputs.
Types infer_while(const Node& node) {
  Types types = types_of(node.inputs);
  const auto carries = static_cast<size_t>(node.attrs.integer("carries"));
  check_condition(node.attrs.subgraph("condition").result_types(types).at(0));
  check_carried(types, node.attrs.subgraph("body").result_types(types), carries);
  types.resize(carries);
  return types;
}

// Takes `carries` values, at least one of `sequences`, and any others. Runs `body` on the carried
// values, one row of each sequence and the others: from the first row, or if `reverse`, the last.
// The body gives the next carried values and any rows of outputs, and the op gives the last carried
// values and the whole outputs.
Types infer_scan(const Node& node) {
  const auto carries = static_cast<size_t>(node.attrs.integer("carries"));
  const int64_t sequences = node.attrs.integer("sequences");
  require(sequences > 0, "Scan needs a sequence.");
  Types arguments = types_of(node.inputs);
  int64_t length = kUnknown;
  for (int64_t i = 0; i < sequences; ++i) {
    Shape& shape = arguments.at(carries + i).shape;
    require(shape.rank() > 0, "Can't scan along a scalar.");
    require(Shape{length}.is_compatible_with({shape[0]}), "Can't scan along sequences of ", length,
            " and of ", shape[0], " rows together.");
    length = std::max(length, shape[0]);
    shape = shape.slice(1, shape.rank());
  }
  Types results = node.attrs.subgraph("body").result_types(arguments);
  check_carried(arguments, results, carries);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = i < carries ? arguments[i]
                             : results[i].with_shape(Shape{length}.followed_by(results[i].shape));
  }
  return results;
}

/// What each round of a scan starts with. It is computed again, so that a scan that is not
/// differentiated keeps nothing.
Values carried_history(Builder& b, const Node& node) {
  const Subgraph& body = node.attrs.subgraph("body");
  const auto carries = static_cast<size_t>(node.attrs.integer("carries"));
  if (carries == 0) return {};
  const auto recording = std::make_shared<const Subgraph>(
      Subgraph{body.ops, body.parameters,
               chained({span_of(body.results, 0, carries), span_of(body.parameters, 0, carries)})});
  return span_of(b.apply(node.op, node.inputs, Attrs(node.attrs).set({"body", recording})),
                 carries);
}

// A scan in the other direction repeats each round and pulls the gradients back through it. It
// carries the gradients of the carried values, and the sums of those of the unchanging inputs.
Values scan_gradient(Builder& b, const Node& node, const Values& grads,
                     const std::vector<bool>& is_wanted) {
  const auto carries = static_cast<size_t>(node.attrs.integer("carries"));
  const size_t changing = carries + static_cast<size_t>(node.attrs.integer("sequences"));
  Values starts(node.inputs.size());
  Values wanted_rows(node.inputs.size());
  for (size_t i = 0; i < starts.size(); ++i) {
    const Value& input = node.input(i);
    if (i < carries ? !is_float(input.dtype()) : !is_wanted[i]) continue;
    if (i >= carries && i < changing) {
      wanted_rows[i] = input;
    } else {
      starts[i] = i < carries && grads[i] ? grads[i] : b.fill_like(input, 0);
    }
  }
  const Values row_grads = span_of(grads, carries);
  const Values carried = chained({starts});
  const Values sequences = chained(
      {row_grads, carried_history(b, node), span_of(node.inputs, carries, changing - carries)});
  const Values inputs = chained({carried, sequences, span_of(node.inputs, changing)});
  Types parameters = types_of(inputs);
  for (size_t i = 0; i < sequences.size(); ++i) {
    Shape& shape = parameters[carried.size() + i].shape;
    shape = shape.slice(1, shape.rank());
  }
  const auto backward = [&](Builder& inner, const Values& x) {
    size_t next = 0;
    Values sums = unchained(starts, x, next);
    Values seeds = span_of(sums, 0, carries);
    for (const Value& seed : unchained(row_grads, x, next)) seeds.push_back(seed);
    const Values arguments = span_of(x, next);
    Values xs(arguments.size());
    for (size_t i = 0; i < xs.size(); ++i) {
      if (starts[i] || wanted_rows[i]) xs[i] = arguments[i];
    }
    const Values found =
        pull_back_or_zeros(inner, node.attrs.subgraph("body").call(inner, arguments), seeds, xs);
    for (size_t i = 0; i < sums.size(); ++i) {
      if (sums[i]) sums[i] = i < carries ? found[i] : inner.add(sums[i], found[i]);
    }
    return chained({sums, span_of(found, carries, changing - carries)});
  };
  const Values outputs = b.apply(node.op, inputs,
                                 {{"body", make_subgraph(b.registry(), parameters, backward)},
                                  {"carries", static_cast<int64_t>(carried.size())},
                                  {"sequences", static_cast<int64_t>(sequences.size())},
                                  {"reverse", !node.attrs.flag("reverse")}});
  size_t next = 0;
  Values result = unchained(starts, outputs, next);
  for (size_t i = carries; i < changing; ++i) {
    if (wanted_rows[i]) result[i] = outputs.at(next++);
  }
  return result;
}

// CustomGradient gives its first input. The next inputs get their gradients from `rule`, a subgraph
// with a result for each, which takes the output's gradient and the remaining inputs.
Values custom_gradient(Builder& b, const Node& node, const Values& grads,
                       const std::vector<bool>& /*is_wanted*/) {
  const Subgraph& rule = node.attrs.subgraph("rule");
  Values result = rule.call(b, chained({grads, span_of(node.inputs, 1 + rule.results.size())}));
  result.insert(result.begin(), Value());
  result.resize(node.inputs.size());
  return result;
}

// An update that, unlike the others, reads its `targets` as the earlier updates have left them.
// `body` takes all the inputs, and gives each target's new value.
Types infer_revise(const Node& node) {
  const Types types = types_of(node.inputs);
  check_carried(types, node.attrs.subgraph("body").result_types(types), target_count(node));
  return {};
}

}  // namespace

void register_control_flow_ops(OpRegistry& registry) {
  registry.add("Cond", infer_cond).joint_gradient(cond_gradient, kAllOutputs).runs_subgraphs = true;
  registry.add("Scan", infer_scan).joint_gradient(scan_gradient, kAllOutputs).runs_subgraphs = true;
  const auto refuse = [](Builder&, const Node&, const Values&, const std::vector<bool>&) -> Values {
    fail(ErrorCode::kInvalidArgument,
         "A while loop has no gradient in a graph.\nUse op_scan(), or op_stop_gradient() on the "
         "loop's results.");
  };
  registry.add("While", infer_while).joint_gradient(refuse, kAllOutputs).runs_subgraphs = true;
  registry.add("Revise", infer_revise, OpKind::kUpdate).runs_subgraphs = true;
  registry.add("CustomGradient", type_of_input(0))
      .lowering(input_if_same_type)
      .joint_gradient(custom_gradient);
  registry.add("Derivative", type_of_input(0))
      .lowering(input_if_same_type)
      .joint_gradient(differentiate_derivative);
}

}  // namespace tenterhook
