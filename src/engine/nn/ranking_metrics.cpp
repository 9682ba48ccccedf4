#include "nn/ranking_metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "nn/losses.h"
#include "nn/risk_sets.h"

namespace tenterhook {
namespace {

constexpr const char* kAreaCollection = "area_rankings";
constexpr const char* kSurvivalCollection = "survival_rankings";
constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

/// Keeps the examples as groups of neighbouring scores, from the highest down.
class AreaRanking final : public Ranking {
 public:
  using Ranking::Ranking;

  void add(const double* values, size_t count) override {
    for (size_t i = 0; i < count; i += 3) {
      if (std::isnan(values[i])) {
        groups_.push_back({0, kUndefined, kUndefined});
      } else if (values[i + 1] + values[i + 2] > 0) {
        groups_.push_back({values[i], values[i + 1], values[i + 2]});
      }
      if (groups_.size() < 2 * room_) continue;
      sort_and_join(0);
      if (groups_.size() > room_) sort_and_join(kLargestShare);
      room_ = std::max(room_, groups_.size());
    }
  }

  std::vector<double> take() override {
    std::vector<double> values;
    for (const Group& group : std::exchange(groups_, {})) {
      values.insert(values.end(), {group.score, group.positive, group.negative});
    }
    return values;
  }

  std::vector<double> compute() override {
    sort_and_join(0);
    Group above;
    double ordered_pairs = 0;
    double precisions = 0;
    for (const Group& group : groups_) {
      ordered_pairs += group.negative * (above.positive + group.positive / 2);
      above.add(group);
      precisions += group.positive * above.positive / above.mass();
    }
    if (!(above.positive > 0 && above.negative > 0)) return {kUndefined, kUndefined};
    return {ordered_pairs / above.positive / above.negative, precisions / above.positive};
  }

 private:
  static constexpr double kLargestShare = 0x1p-13;

  struct Group {
    double mass() const { return positive + negative; }
    void add(const Group& other) {
      positive += other.positive;
      negative += other.negative;
    }

    double score = 0;
    double positive = 0;
    double negative = 0;
  };

  // Joins equal scores, and neighbours that together have at most a `share` of each class and of
  // all that ranks above them. The first limit bounds the AUC's error, and the second the
  // precision's.
  void sort_and_join(double share) {
    std::sort(groups_.begin(), groups_.end(),
              [](const Group& a, const Group& b) { return a.score > b.score; });
    Group total;
    for (const Group& group : groups_) total.add(group);
    size_t kept = 0;
    double above = 0;
    double last_score = 0;
    for (const Group group : groups_) {
      Group joined = kept > 0 ? groups_[kept - 1] : Group();
      joined.add(group);
      const bool is_small = joined.positive <= share * total.positive &&
                            joined.negative <= share * total.negative &&
                            joined.mass() <= share * above;
      if (kept == 0 || (group.score != last_score && !is_small)) {
        groups_[kept++] = group;
      } else {
        // The heavier part lends its score, so that repeated joins move the least weight.
        if (2 * group.mass() > joined.mass()) joined.score = group.score;
        groups_[kept - 1] = joined;
      }
      above += group.mass();
      last_score = group.score;
    }
    groups_.resize(kept);
  }

  std::vector<Group> groups_;
  size_t room_ = size_t{1} << 18;
};

class SurvivalRanking final : public Ranking {
 public:
  using Ranking::Ranking;

  void add(const double* values, size_t count) override {
    values_.insert(values_.end(), values, values + count);
  }
  std::vector<double> take() override { return std::exchange(values_, {}); }

  std::vector<double> compute() override {
    std::vector<Subject> subjects;
    for (size_t i = 0; i < values_.size(); i += 4) {
      if (!std::isfinite(values_[i + 2])) return {kUndefined, kUndefined};
      subjects.push_back({values_[i], values_[i + 1] != 0, values_[i + 2], values_[i + 3]});
    }
    return {concordance(subjects), partial_loss(subjects)};
  }

 private:
  struct Subject {
    double time;
    bool is_event;
    double score;
    double weight;
  };

  // The subjects are met from the longest-lived on. A Fenwick tree sums their weights by score.
  static double concordance(std::vector<Subject>& subjects) {
    std::vector<double> scores;
    scores.reserve(subjects.size());
    for (const Subject& subject : subjects) scores.push_back(subject.score);
    std::sort(scores.begin(), scores.end());
    const auto fate = [](const Subject& each) { return std::pair(-each.time, each.is_event); };
    std::sort(subjects.begin(), subjects.end(),
              [&](const Subject& a, const Subject& b) { return fate(a) < fate(b); });
    const auto place_of = [&](const Subject& each) -> size_t {
      return std::lower_bound(scores.begin(), scores.end(), each.score) - scores.begin();
    };
    std::vector<double> tree(scores.size() + 1);
    const auto weight_before = [&](size_t place) {
      double sum = 0;
      for (; place > 0; place &= place - 1) sum += tree[place];
      return sum;
    };
    double pairs = 0;
    double concordant = 0;
    for (size_t i = 0, entered = 0; i < subjects.size(); ++i) {
      if (!subjects[i].is_event) continue;
      for (; fate(subjects[entered]) < fate(subjects[i]); ++entered) {
        for (size_t at = place_of(subjects[entered]) + 1; at < tree.size(); at += at & (~at + 1)) {
          tree[at] += subjects[entered].weight;
        }
      }
      const size_t place = place_of(subjects[i]);
      pairs += subjects[i].weight * weight_before(scores.size());
      concordant += subjects[i].weight * (weight_before(place) + weight_before(place + 1)) / 2;
    }
    return pairs > 0 ? concordant / pairs : kUndefined;
  }

  static double partial_loss(const std::vector<Subject>& subjects) {
    std::vector<double> times;
    double highest = -std::numeric_limits<double>::max();
    for (const Subject& each : subjects) {
      if (each.is_event) times.push_back(each.time);
      highest = std::max(highest, each.score);
    }
    RiskSets sets(std::move(times));
    double loss = 0;
    double total = 0;
    for (const auto& [time, is_event, score, weight] : subjects) {
      sets.add(sets.slot_of(time), is_event, weight, weight * std::exp(score - highest));
      if (is_event) loss -= weight * (score - highest);
      total += weight;
    }
    return total > 0 ? (loss + sets.finish()) / total : 0;
  }

  std::vector<double> values_;
};

/// Registers the `columns` of the examples in a collection, and returns a metric for each result.
std::vector<Metric> declare_ranking(Graph& graph, const char* collection, Values columns,
                                    int64_t count) {
  for (Value& column : columns) {
    column = graph.reshape(graph.cast(column, DType::kFloat64), {kUnknown, 1});
  }
  const Value results = graph.variable("metrics/ranked", graph.fill({DType::kFloat64, {count}}, 0),
                                       VariableRole::kLocal);
  graph.add_to_collection(collection, graph.concat(columns, 1));
  graph.add_to_collection(collection, results);
  std::vector<Metric> metrics;
  metrics.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    metrics.push_back({graph.reshape(graph.slice(results, 0, i, 1), {}), graph.group({})});
  }
  return metrics;
}

template <typename Kind>
void find_rankings(Graph& graph, const char* collection,
                   std::vector<std::unique_ptr<Ranking>>& rankings) {
  const Values pairs = graph.collection(collection);
  for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
    rankings.push_back(std::make_unique<Kind>(pairs[i], pairs[i + 1]));
  }
}

}  // namespace

AreaMetrics area_metrics(Graph& graph, const Value& labels, const Value& scores,
                         const Value& weights) {
  const Value truth = graph.cast(match_shape(graph, labels, scores, "The labels"), DType::kBool);
  const auto mass_of = [&](const Value& selected) {
    return weighted(graph, graph.cast(selected, DType::kFloat64), weights);
  };
  const std::vector<Metric> metrics =
      declare_ranking(graph, kAreaCollection,
                      {scores, mass_of(truth), mass_of(graph.op("LogicalNot", {truth}))}, 2);
  return {metrics[0], metrics[1]};
}

SurvivalMetrics survival_metrics(Graph& graph, const Value& times, const Value& events,
                                 const Value& scores, const Value& weights) {
  const Value masses = weighted(graph, graph.fill_like(times, 1), weights);
  const std::vector<Metric> metrics =
      declare_ranking(graph, kSurvivalCollection, {times, events, scores, masses}, 2);
  return {metrics[0], metrics[1]};
}

std::vector<std::unique_ptr<Ranking>> rankings_of(Graph& graph) {
  std::vector<std::unique_ptr<Ranking>> rankings;
  find_rankings<AreaRanking>(graph, kAreaCollection, rankings);
  find_rankings<SurvivalRanking>(graph, kSurvivalCollection, rankings);
  return rankings;
}

}  // namespace tenterhook
