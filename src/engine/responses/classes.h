#pragma once

#include <utility>

#include "responses/response.h"

namespace tenterhook {

/// A response whose label is a position in a list of `names`.
class NamedClassResponse : public Response {
 public:
  NamedClassResponse(const ResponseTraits& traits, Strings names)
      : Response(traits), names_(std::move(names)) {}

  ServingSignature signature(Builder& b, const Predictions& predictions) const override;

 protected:
  int64_t classes() const { return static_cast<int64_t>(names_.size()); }
  /// Appends the `probabilities`, and the id and the name of the class with the highest score.
  void add_choice(Graph& graph, const Value& scores, const Value& probabilities,
                  Predictions& predictions) const;

 private:
  Strings names_;
};

}  // namespace tenterhook
