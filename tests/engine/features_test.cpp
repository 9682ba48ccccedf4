#include <gtest/gtest.h>

#include "core/fingerprint.h"
#include "estimator/canned.h"
#include "responses/kinds.h"
#include "features/categorical_column.h"
#include "graph/autodiff.h"
#include "support/allocation_counter.h"
#include "support/support.h"

namespace tenterhook {
namespace {

// The R tests have the rest of TensorFlow's values; these are the ones that R can't reach.

TEST(Fingerprint, MatchesTensorFlowOnBytesThatHoldZeros) {
  EXPECT_EQ(fingerprint64({"\0", 1}), 13718060045003475796U);
  EXPECT_EQ(fingerprint64({"\x99\x16\x00\x46", 4}), 4840964789395556505U);
}

TEST(Features, IdsAtTheEndsOfTheirRangesMatchTensorFlow) {
  const auto eager = make_eager_graph();
  Tensor lowest({DType::kInt64, {1}});
  *lowest.data<int64_t>() = std::numeric_limits<int64_t>::min();
  const Features features{{"a", eager->constant(Tensor::from_strings({"zuge", "sarovagu"}))},
                          {"b", eager->constant(Tensor::from_strings({"kozuza", "kozuza"}))},
                          {"n", eager->constant(lowest)}};
  const auto ids_of = [&](const CategoricalPtr& column) {
    return eager->read(column->bag(*eager, features).ids).values();
  };
  EXPECT_EQ(ids_of(crossed_column("a_X_b", {}, {{"a"}, {"b"}}, 2147483647, 0)),
            (Numbers{298771453, 407053555}));
  EXPECT_EQ(ids_of(vocabulary_column("n", "n", {}, 8905, -1)), Numbers{8102});
}

TEST(Features, AWideIndicatorGivesTheDenseProductAndASparseGradient) {
  constexpr int64_t kDepth = 300;
  const auto graph = make_graph();
  const Features features{
      {"id", graph->constant(Tensor::from_values(DType::kInt32, {3, 2}, {7, 7, -1, 299, 300, 0}))},
      {"weight", graph->constant(floats({3, 2}, {1, 2, 3, 4, 5, 6}))},
      {"x", graph->constant(floats({3}, {1, -2, 3}))}};
  const auto ids =
      weighted_column("id", identity_column("id", "id", kDepth, std::nullopt), "weight");
  const Value x =
      input_layer(*graph, features, {indicator_column("id", ids), numeric_column({"x"})});
  const Tensor values = floats({kDepth + 1, 2}, random_numbers(2 * kDepth + 2, -1, 1, 0));
  const Value kernel = graph->variable("kernel", graph->constant(values), VariableRole::kTrainable);

  std::vector<std::vector<Tensor>> results;
  for (const Value& y : {multiply_sparsely(*graph, x, kernel), graph->matmul(x, kernel)}) {
    const Gradient gradient = gradients(*graph, graph->op("Square", {y}), {kernel})[0];
    EXPECT_EQ(bool(gradient.ids), results.empty());
    results.push_back(open_session(graph).run({y, to_dense(*graph, gradient, kernel)}));
  }
  for (size_t part = 0; part < 2; ++part) {
    for (int64_t i = 0; i < results[0][part].elements(); ++i) {
      EXPECT_NEAR(results[0][part].at(i), results[1][part].at(i), 1e-4);
    }
  }
}

TEST(Features, AWideAndDeepStepAllocatesNothingAndItsMemoryIgnoresTheBuckets) {
  const auto arena_bytes = [](int64_t buckets) {
    const auto graph = make_graph();
    const Tensor words = Tensor::from_strings({"a", "b", "", "a"});
    const Tensor numbers = Tensor::from_values(DType::kInt32, {4}, {0, 1, 1, 0});
    const Features features{{"word", graph->placeholder(words.type(), "word")},
                            {"n", graph->placeholder(numbers.type(), "n")}};
    const auto word = vocabulary_column("word", "word", {}, buckets, -1);
    const auto number = vocabulary_column("n", "n", {"1"}, buckets, -1);
    const Optimizer adagrad{{"adagrad", {{"initial_accumulator_value", 0.1}, {"epsilon", 0.0}}},
                            0.1};
    const auto embedding =
        embedding_column("e", word, {4, {glorot_uniform_initializer()}, Combiner::kMean, 1});
    const CannedModel model{
        {class_response({{"names", Strings{"no", "yes"}}})},
        LinearPart{{word, crossed_column("c", {number}, {{"word"}}, buckets, 0)}, adagrad},
        NetworkPart{{embedding, indicator_column("i", number)}, adagrad, {3}},
        true};
    const ModelSpec spec =
        build_canned_model(*graph, model, Mode::kTrain, features, {{"labels", features.at("n")}});
    Session session = open_session(graph);
    Plan& plan = *session.prepare({spec.train_op}, 1,
                                  {{features.at("word"), words}, {features.at("n"), numbers}});
    const int64_t before = heap_allocations();
    session.execute(plan);
    EXPECT_EQ(heap_allocations(), before);
    return plan.arena_bytes();
  };
  EXPECT_EQ(arena_bytes(1000), arena_bytes(100'000));
}

}  // namespace
}  // namespace tenterhook
