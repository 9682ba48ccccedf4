"""Checks the files that write.R left in the given directory."""

import json
import os
import sys
from pathlib import Path

# Stops TensorFlow from probing for a cloud metadata server when it is imported.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def check_checkpoint(model: Path, variables: dict[str, list[float]]) -> None:
    reader = tf.train.load_checkpoint(tf.train.latest_checkpoint(str(model)))
    for name, value in variables.items():
        assert_allclose(np.squeeze(reader.get_tensor(name)), np.squeeze(value), rtol=1e-6)
    stored = [reader.get_tensor(name) for name in reader.get_variable_to_dtype_map()]
    assert any(b"virginica" in list(np.ravel(value)) for value in stored if np.ndim(value) == 1 and value.dtype == object)
    print(f"TensorFlow read {len(variables)} variables, and the labels")


def check_events(model: Path, first_loss: list[float], evaluated: list[float]) -> None:
    training = EventAccumulator(str(model / "logs")).Reload()
    assert [event.step for event in training.Scalars("loss")] == [1, 101, 201]
    assert_allclose(training.Scalars("loss")[0].value, first_loss, rtol=1e-6)
    histogram = training.Histograms("counting")[0].histogram_value
    assert (histogram.min, histogram.max, sum(histogram.bucket)) == (1, 100, 100)
    pixels = tf.io.decode_png(training.Images("ramp/image/0")[0].encoded_image_string)
    assert_array_equal(pixels, np.arange(18).reshape(2, 3, 3) * 15)
    assert tf.make_ndarray(training.Tensors("note")[0].tensor_proto)[0].decode() == "café"
    assert "note" in training.PluginTagToContent("text")
    assert "dense/kernel" in {node.name for node in training.Graph().node}
    evaluation = EventAccumulator(str(model / "eval")).Reload()
    assert_allclose([event.value for event in evaluation.Scalars("loss")], evaluated, rtol=1e-6)
    print("TensorBoard read the scalars, histogram, image, text and graph")


def check_arrays(out: Path) -> None:
    assert_array_equal(np.load(out / "integers.npy"), np.arange(1, 25).reshape(2, 3, 4, order="F"))
    assert_array_equal(np.load(out / "doubles.npy"), [0.1, np.nan])
    assert_array_equal(np.load(out / "flags.npy"), np.eye(2, dtype=bool), strict=True)
    print("NumPy read the arrays")


def main(out: Path) -> None:
    expected = json.loads((out / "expected.json").read_text())
    check_checkpoint(out / "model", expected["variables"])
    check_events(out / "model", expected["first_loss"], expected["evaluated"])
    check_arrays(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
