#pragma once

#include "features/feature_column.h"
#include "bridge/graphs/handles.h"

namespace tenterhook {

/// From the columns that R's resolve_columns() gives. Their R functions must outlive the result.
FeatureColumns as_feature_columns(const GraphPtr& graph, SEXP columns);

Features as_features(Graph& graph, SEXP named_tensors);

}  // namespace tenterhook
