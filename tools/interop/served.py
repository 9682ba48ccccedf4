"""Runs the models that export.R left in a directory, with TensorFlow or with ONNX Runtime."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]
TOLERANCE = 1e-5


def array_of(stored: dict[str, Any], dtype: Any) -> np.ndarray:
    values = [np.nan if value is None else value for value in stored["values"]]
    return np.array(values, dtype=dtype).reshape(stored["shape"])


def largest_gap(results: Arrays, expected: dict[str, Any]) -> float:
    """Relative to our value where that is above 1."""
    assert sorted(results) == sorted(expected), f"{sorted(results)} are not {sorted(expected)}"
    assert any(result.dtype.kind == "f" for result in results.values()), "Classes would hide a gap."
    largest = 0.0
    for key, result in results.items():
        if result.dtype == object:
            words = [word.decode() if isinstance(word, bytes) else word for word in result.flat]
            assert words == expected[key]["values"], key
            continue
        want = array_of(expected[key], np.float64)
        assert np.squeeze(result).shape == np.squeeze(want).shape, f"{key}: {result.shape}"
        gap = np.max(np.abs(result.reshape(want.shape) - want) / np.maximum(1, np.abs(want)))
        assert gap <= TOLERANCE, f"{key} differs by {gap:.1e}"
        largest = max(largest, float(gap))
    return largest


def check_saved_model(folder: Path, case: dict[str, Any]) -> float:
    # Stops TensorFlow from probing for a cloud metadata server when it is imported.
    os.environ["NO_GCE_CHECK"] = "true"
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"
    import tensorflow as tf

    model = tf.saved_model.load(str(folder))
    predict = model.signatures["predict"]
    inputs = {
        name: tf.constant(array_of(case["raw"][name], spec.dtype.as_numpy_dtype))
        for name, spec in predict.structured_input_signature[1].items()
    }
    expected = case["expected"]
    gap = largest_gap({key: value.numpy() for key, value in predict(**inputs).items()}, expected)
    if folder.name in ("ops", "ops-float64", "cnn"):
        return gap
    records = next(iter(tf.data.TFRecordDataset(str(folder / "rows.tfrecord")).batch(10_000)))
    served = model.signatures["serving_default"](inputs=records)
    theirs = "scores" if "scores" in served else "outputs"
    ours = "probabilities" if "probabilities" in expected else "predictions"
    return max(gap, largest_gap({ours: served[theirs].numpy()}, {ours: expected[ours]}))


def check_onnx(folder: Path, case: dict[str, Any]) -> float:
    import onnx
    import onnxruntime

    path = str(folder / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    special = {"float": np.float32, "string": object}
    kinds = {each.name: each.type[len("tensor(") : -1] for each in session.get_inputs()}
    assert list(kinds) == list(case["onnx"])
    inputs = {
        name: array_of(case["onnx"][name], special.get(kind, kind)) for name, kind in kinds.items()
    }
    keys = [each.name for each in session.get_outputs()]
    return largest_gap(dict(zip(keys, session.run(keys, inputs))), case["expected"])


def main(runtime: str, out: Path) -> None:
    check = {"tensorflow": check_saved_model, "onnxruntime": check_onnx}[runtime]
    for folder in sorted(out.iterdir()):
        case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
        print(f"{runtime} gave the predictions of {folder.name} within {check(folder, case):.1e}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
