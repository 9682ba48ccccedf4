#include "placement/probe.h"

// Ops that reduce, move, index or categorise.

namespace tenterhook {
namespace {

const Shape kArrayShape{6, 70, 5};

void add_unary(Probes& probes, const char* op, const Attrs& settings,
               const Shape& shape = kArrayShape) {
  probes.push_back(
      {op, [=](ProbeGraph& g) { return g.with_gradients(g.op(op, {g.reals(shape)}, settings)); }});
}

Values reduce_each_way(ProbeGraph& g, const char* op, const Value& x) {
  Values results;
  for (const Integers& axes : {Integers{0}, Integers{1}, Integers{0, 1}}) {
    results.push_back(g.reduce(op, x, axes));
  }
  return results;
}

void add_reductions(Probes& probes) {
  // Long lines, and short ones, both along memory and across it.
  for (const char* op : {"Sum", "Mean", "Max", "Min"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        Values results = g.with_gradients(g.reduce(op, g.reals(kArrayShape), {1}));
                        for (const Shape& shape : {Shape{9000, 3}, Shape{3, 9000}}) {
                          for (const Value& y : reduce_each_way(g, op, g.reals(shape))) {
                            results.push_back(y);
                          }
                        }
                        return results;
                      }});
  }
  probes.push_back({"Prod", [](ProbeGraph& g) {
                      return reduce_each_way(g, "Prod", g.reals({5, 4}, 0.5, 2));
                    }});
  for (const char* op : {"Any", "All"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return reduce_each_way(g, op, g.integers({50, 2}, 0, 2, DType::kBool));
                      }});
  }
  for (const char* op : {"ArgMax", "ArgMin"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        const Value x = g.reals({40, 700});
                        return Values{g.op(op, {x}, {{"axis", 0}}), g.op(op, {x}, {{"axis", 1}})};
                      }});
  }
  add_unary(probes, "CumSum", {{"axis", 1}, {"reverse", false}, {"exclusive", true}});
  probes.push_back({"OrderedSums", [](ProbeGraph& g) {
                      const Value keys = g.cast(g.integers({70}, 0, 20), DType::kFloat64);
                      Value sums = g.reals({70});
                      for (const int relation : {0, 2, 3}) {
                        sums = g.op("OrderedSums", {sums, keys}, {{"relation", relation}});
                      }
                      return g.with_gradients(sums);
                    }});
  probes.push_back({"TopK", [](ProbeGraph& g) {
                      const Value top = g.op("TopK", {g.reals({9, 300})}, {{"k", 5}});
                      Values results = g.with_gradients(top);
                      results.push_back(top.node->output(1));
                      return results;
                    }});
}

void add_movements(Probes& probes) {
  add_unary(probes, "Transpose", {{"order", Integers{2, 0, 1}}});
  add_unary(probes, "BroadcastTo", {{"shape", kArrayShape}}, {70, 1});
  add_unary(probes, "Slice", {{"axis", 1}, {"begin", 3}, {"size", 41}});
  add_unary(probes, "Pad", {{"axis", 1}, {"before", 2}, {"after", 1}, {"value", 0.5}});
  add_unary(probes, "Tile", {{"axis", 2}, {"times", 3}});
  probes.push_back({"Concat", [](ProbeGraph& g) {
                      return g.with_gradients(g.concat({g.reals({7, 3}), g.reals({7, 32})}, 1));
                    }});
}

void add_indexing(Probes& probes) {
  probes.push_back(
      {"Gather", [](ProbeGraph& g) {
         return g.with_gradients(g.gather(g.reals({40, 9}), g.integers({6000}, 0, 40)));
       }});
  probes.push_back({"Gather, of an id out of range",
                    [](ProbeGraph& g) {
                      return Values{g.gather(g.reals({40, 9}), g.integers({600}, 0, 45))};
                    },
                    true});
  probes.push_back({"OneHot", [](ProbeGraph& g) {
                      return Values{g.op("OneHot", {g.integers({50}, -1, 7)},
                                         {{"depth", 7}, {"dtype", g.float_type()}})};
                    }});
}

void add_categories(Probes& probes) {
  const Attrs vocabulary{
      {"vocabulary", Tensor::from_strings({"4", "0"})}, {"hash_buckets", 5}, {"default_id", -1}};
  probes.push_back(
      {"LookUp", [=](ProbeGraph& g) {
         const Tensor words = Tensor::from_strings({"0", "a", "4", "b"});
         return Values{
             g.op("LookUp", {g.input(words.view(words.type().with_shape({2, 2})))}, vocabulary),
             g.op("LookUp", {g.integers({50, 3}, -1, 9)}, vocabulary)};
       }});
  probes.push_back(
      {"Cross", [](ProbeGraph& g) {
         return Values{
             g.op("Cross", {g.integers({50, 3}, -1, 9), g.integers({50, 2}, -3, 3, DType::kInt64)},
                  {{"kinds", Strings{"ids", "integers"}}, {"hash_buckets", 97}, {"hash_key", 7}})};
       }});
  probes.push_back(
      {"Bucketize", [](ProbeGraph& g) {
         const Tensor boundaries = Tensor::from_values(DType::kFloat32, {2}, {-1, 0.5});
         return Values{g.op("Bucketize", {g.cast(g.reals({50, 2}), DType::kFloat32)},
                            {{"boundaries", boundaries}})};
       }});
  probes.push_back({"CountIds", [](ProbeGraph& g) {
                      return Values{g.op("CountIds", {g.integers({50, 3}, -1, 4)}, {{"depth", 4}})};
                    }});
}

}  // namespace

void add_array_probes(Probes& probes) {
  add_reductions(probes);
  add_movements(probes);
  add_indexing(probes);
  add_categories(probes);
}

}  // namespace tenterhook
