"""Checks the files that write.R left in the given directory."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Stops TensorFlow from probing for a cloud metadata server when it is imported.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import ArrayLike
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def check_checkpoint(model: Path, variables: dict[str, list[float]]) -> None:
    reader = tf.train.load_checkpoint(tf.train.latest_checkpoint(str(model)))
    for name, value in variables.items():
        assert_allclose(np.squeeze(reader.get_tensor(name)), np.squeeze(value), rtol=1e-6)
    stored = [reader.get_tensor(name) for name in reader.get_variable_to_dtype_map()]
    texts = [value for value in stored if np.ndim(value) == 1 and value.dtype == object]
    assert any(b"virginica" in list(text) for text in texts)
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


def canned_estimator(model: Path) -> Any:
    """The wide and deep classifier of write.R."""
    column = tf.feature_column
    age = column.numeric_column("age")
    town = column.categorical_column_with_hash_bucket("town", 13)
    plan = column.categorical_column_with_vocabulary_list(
        "plan", ["free", "plus", "pro"], num_oov_buckets=1
    )
    crosses = [
        column.crossed_column(["town", "plan"], 31),
        column.crossed_column(["town", column.bucketized_column(age, [-0.5, 0.5])], 29),
    ]
    return tf.compat.v1.estimator.DNNLinearCombinedClassifier(
        model_dir=str(model),
        linear_feature_columns=[town, plan, *crosses],
        dnn_feature_columns=[age, column.indicator_column(plan), column.embedding_column(town, 3)],
        dnn_hidden_units=[8, 4],
        batch_norm=True,
    )


def batches(data: dict[str, list[Any]], epochs: int | None) -> Callable[[], tf.data.Dataset]:
    features = {name: values for name, values in data.items() if name != "buys"}
    rows = (features, data["buys"])
    return lambda: tf.data.Dataset.from_tensor_slices(rows).repeat(epochs).batch(25)


def checked_gap(name: str, ours: ArrayLike, theirs: ArrayLike) -> float:
    """The largest difference, relative to TensorFlow's value where that is above 1."""
    got, want = np.squeeze(ours), np.squeeze(theirs)
    assert got.shape == want.shape, f"{name} has shape {got.shape}, not {want.shape}"
    gap = float(np.max(np.abs(got - want) / np.maximum(1, np.abs(want))))
    assert gap <= 2e-5, f"{name} differs from TensorFlow's by {gap:.1e}"
    return gap


def check_canned(model: Path, expected: dict[str, Any]) -> None:
    estimator = canned_estimator(model)
    assert estimator.get_variable_value("global_step") == 40
    predicted = [row["probabilities"] for row in estimator.predict(batches(expected["data"], 1))]
    gap = checked_gap("probabilities", expected["probabilities"], predicted)
    print(f"TensorFlow's canned estimator gave our {len(predicted)} predictions, within {gap:.1e}")

    estimator.train(batches(expected["data"], None), steps=30)
    variables = expected["variables"]
    assert sorted(variables) == sorted(estimator.get_variable_names())
    gap = max(
        checked_gap(name, value, estimator.get_variable_value(name))
        for name, value in variables.items()
    )
    print(f"It trained on to our {len(variables)} weights, slots and counters, within {gap:.1e}")


def check_arrays(out: Path) -> None:
    assert_array_equal(np.load(out / "integers.npy"), np.arange(1, 25).reshape(2, 3, 4, order="F"))
    assert_array_equal(np.load(out / "doubles.npy"), [0.1, np.nan])
    assert_array_equal(np.load(out / "flags.npy"), np.eye(2, dtype=bool), strict=True)
    print("NumPy read the arrays")


def check_records(out: Path) -> None:
    spec = {
        "count": tf.io.FixedLenFeature([], tf.int64, default_value=7),
        "image": tf.io.FixedLenFeature([2, 3], tf.float32),
        "tags": tf.io.RaggedFeature(tf.string),
    }
    for name, compression in (("rows.tfrecord", ""), ("rows.tfrecord.gz", "GZIP")):
        records = tf.data.TFRecordDataset(str(out / name), compression_type=compression)
        rows = tf.io.parse_example(next(iter(records.batch(9))), spec)
        assert_array_equal(rows["count"], [-1, 7])
        assert_array_equal(rows["image"], np.arange(1, 13).reshape(2, 2, 3, order="F") / 4)
        assert rows["tags"].to_list() == [["café".encode(), b""], [b"b"]]
    print("TensorFlow read the TFRecord files, plain and compressed")


def main(out: Path) -> None:
    # Estimators and feature columns warn at length that they are deprecated.
    tf.get_logger().setLevel("ERROR")
    expected = json.loads((out / "expected.json").read_text(encoding="utf-8"))
    check_checkpoint(out / "model", expected["variables"])
    check_events(out / "model", expected["first_loss"], expected["evaluated"])
    check_canned(out / "handed-over", expected["canned"])
    check_records(out)
    check_arrays(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
