#include <utility>

#include "bridge/values/entry-points.h"
#include "bridge/graphs/handles.h"
#include "bridge/runs/weights.h"
#include "bridge/values/r-arrays.h"
#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"
#include "estimator/estimator.h"
#include "hooks/same_model.h"
#include "engine.h"

using namespace tenterhook;

// Live weights from live weights, from the plain raw vector that they were saved as, or from NULL.
SEXP cpp_weights_revive(SEXP stored) {
  if (are_live_weights(stored)) return stored;
  if (Rf_isNull(stored)) return r_weights({});
  if (TYPEOF(stored) != RAWSXP) {
    fail(ErrorCode::kDataLoss, "The stored copy of the weights is damaged.");
  }
  return r_weights(read_archive(reinterpret_cast<const std::byte*>(RAW(stored)), XLENGTH(stored)));
}

void cpp_weights_set_metadata(SEXP weights, SEXP metadata) {
  as_weights(weights).memory.metadata = as_named_tensors(metadata);
}

void cpp_weights_copy(SEXP from, SEXP to, SEXP names) {
  const NamedTensors variables = as_weights(from).store->on_host();
  for (const std::string& name : as_strings(names))
    as_weights(to).store->insert(name, variables.at(name));
}

// Adds or replaces a variable that no graph has, as a float64 vector.
void cpp_weights_insert(SEXP weights, SEXP name, SEXP values) {
  as_weights(weights).store->insert(as_string(name), as_tensor(values, DType::kFloat64));
}

// Gives a stored variable of floating-point numbers the dtype that it has in a graph.
void cpp_weights_convert(SEXP weights, SEXP variable) {
  const Value& value = from_handle<TensorHandle>(variable).value;
  VariableStore& store = *as_weights(weights).store;
  const TensorType* stored = store.type_of(value.name());
  if (stored == nullptr || stored->dtype == value.dtype()) return;
  if (!is_float(stored->dtype) || !is_float(value.dtype())) return;
  Tensor staging;
  store.insert(value.name(), Tensor::from_values(value.dtype(), stored->shape,
                                                 store.read(value.name(), staging).values()));
}

// Whether the weights have a value of the variable's name, dtype and shape.
bool cpp_weights_can_fill(SEXP weights, SEXP variable) {
  const Value& value = from_handle<TensorHandle>(variable).value;
  const TensorType* stored = as_weights(weights).store->type_of(value.name());
  return stored != nullptr && *stored == value.type();
}

void cpp_weights_check_same_model(SEXP weights, SEXP stored, SEXP prefix) {
  check_same_model(as_weights(weights).store->types(), as_weights(stored).store->types(),
                   checkpoint_belongs(as_string(prefix)));
}

double cpp_weights_step(SEXP weights) {
  return static_cast<double>(trained_steps(*as_weights(weights).store));
}

bool cpp_weights_in_use(SEXP weights) { return as_weights(weights).runs > 0; }

bool cpp_weights_are_finite(SEXP weights) { return as_weights(weights).store->is_finite(); }

bool cpp_weights_are_resumable(SEXP weights) {
  return !as_weights(weights).memory.progress.empty();
}

// A list of each variable's shape, by name.
SEXP cpp_weights_shapes(SEXP weights) {
  RList shapes;
  for (const auto& [name, type] : as_weights(weights).store->types()) {
    shapes.add(name, r_shape(type.shape));
  }
  return shapes.finish();
}

SEXP cpp_weights_values(SEXP weights, SEXP names) {
  const NamedTensors variables = as_weights(weights).store->on_host();
  RList values;
  for (const std::string& name : as_strings(names)) {
    if (variables.count(name) == 0) {
      Strings known;
      for (const auto& entry : variables) known.push_back(entry.first);
      fail(ErrorCode::kNotFound, "Variable not found: ", name, "\nThe nearest names are `",
           join(nearest_names(name, known, 3), "`, `"), "`.");
    }
    values.add(name, r_array(variables.at(name)));
  }
  return values.finish();
}

// Gives variables the values of R's arrays, in the `dtypes` or else in those that they have. Either
// all change or none. One that exists keeps its memory, to which a trainer's session may be bound.
void cpp_weights_set(SEXP weights, SEXP arrays, SEXP dtypes) {
  VariableStore& store = *as_weights(weights).store;
  const Strings names = names_of(arrays);
  const Strings types = Rf_isNull(dtypes) ? Strings() : as_strings(dtypes);
  const NamedTypes stored = store.types();
  std::vector<Tensor> values;
  for (SEXP array : as_elements(arrays)) {
    const std::string& name = names[values.size()];
    try {
      values.push_back(as_tensor(
          array, types.empty() ? stored.at(name).dtype : parse_dtype(types[values.size()])));
    } catch (const Error& error) {
      fail(error.code(), "Can't set `", name, "`.\n", error.what());
    }
    require(values.back().is_finite(), "The values for `", name, "` are too large for ",
            values.back().dtype(), ".");
  }
  const std::shared_ptr<Device> host = make_device(1);
  store.update(*host);
  for (size_t i = 0; i < names.size(); ++i) {
    const TensorType* type = store.type_of(names[i]);
    if (type != nullptr && *type == values[i].type()) {
      host->upload(values[i], store.memory_on(*host, names[i]));
    } else {
      store.insert(names[i], values[i]);
    }
  }
  store.mark_changed(*host);
}

// An environment that lasts until the weights change, and is not saved with them.
SEXP cpp_weights_cache(SEXP weights) {
  WeightsHandle& handle = as_weights(weights);
  SEXP pointer = R_altrep_data1(weights);
  const uint64_t version = handle.store->version();
  if (std::exchange(handle.cached_version, version) != version ||
      Rf_isNull(R_ExternalPtrProtected(pointer))) {
    R_SetExternalPtrProtected(pointer, r_protect([] { return R_NewEnv(R_EmptyEnv, TRUE, 1); }));
  }
  return R_ExternalPtrProtected(pointer);
}

const EntryPoints kWeightsEntries{
    ENTRY(cpp_weights_revive),     ENTRY(cpp_weights_set_metadata),
    ENTRY(cpp_weights_copy),       ENTRY(cpp_weights_check_same_model),
    ENTRY(cpp_weights_step),       ENTRY(cpp_weights_in_use),
    ENTRY(cpp_weights_are_finite), ENTRY(cpp_weights_are_resumable),
    ENTRY(cpp_weights_shapes),     ENTRY(cpp_weights_values),
    ENTRY(cpp_weights_cache),      ENTRY(cpp_weights_can_fill),
    ENTRY(cpp_weights_insert),     ENTRY(cpp_weights_convert),
    ENTRY(cpp_weights_set)};
