"""Boosted trees on one table, with XGBoost or LightGBM. Prints one JSON line, as trees.R does."""

import argparse
import json
import re
import time
from collections.abc import Callable
from pathlib import Path

import lightgbm
import numpy as np
import xgboost

import workloads as wl

TREES, DEPTH, RATE, BINS = 100, 6, 0.1, 256
NUMBERS = ["month", "day", "hour", "distance"]
CATEGORIES = ["dest", "carrier", "origin"]

Scorer = Callable[[np.ndarray], np.ndarray]
Table = tuple[np.ndarray, np.ndarray]


def load(workload: str, data: Path) -> tuple[list[Table], list[int]]:
    """Returns the training and the test table, and the places of the categories."""
    if workload == "numbers":
        files = [np.fromfile(data / f"numbers_{x}.bin").reshape(51, -1) for x in ("train", "test")]
        return [(np.ascontiguousarray(x[:50].T, np.float32), x[50].copy()) for x in files], []
    tables = wl.load(wl.WORKLOADS["wide_deep"], data)
    names = CATEGORIES + ["tailnum"] * (workload == "tailnum")
    words = {name: np.union1d(*(table[name] for table in tables)) for name in names}

    def matrix_of(table: wl.Arrays) -> np.ndarray:
        ids = [np.searchsorted(words[name], table[name]) for name in names]
        return np.stack([table[name] for name in NUMBERS] + ids, axis=1).astype(np.float32)

    places = list(range(len(NUMBERS), len(NUMBERS) + len(names)))
    return [(matrix_of(table), table["label"]) for table in tables], places


def grow_xgboost(table: Table, categories: list[int], threads: int, is_default: bool) -> Scorer:
    kinds = ["c" if i in categories else "q" for i in range(table[0].shape[1])]
    binned = xgboost.QuantileDMatrix(
        *table, feature_types=kinds, enable_categorical=True, max_bin=BINS, nthread=threads
    )
    settings = dict(objective="binary:logistic", tree_method="hist", nthread=threads)
    if not is_default:
        settings.update(max_depth=DEPTH, eta=RATE, max_bin=BINS, reg_lambda=1)
    return xgboost.train(settings, binned, num_boost_round=TREES).inplace_predict


def grow_lightgbm(table: Table, categories: list[int], threads: int, is_default: bool) -> Scorer:
    binned = lightgbm.Dataset(*table, categorical_feature=categories)
    settings = dict(objective="binary", num_threads=threads, verbosity=-1)
    if not is_default:
        settings.update(num_leaves=2**DEPTH, max_depth=DEPTH, learning_rate=RATE)
        settings.update(max_bin=BINS, lambda_l2=1)
    booster = lightgbm.train(settings, binned, num_boost_round=TREES)
    return lambda rows: booster.predict(rows, num_threads=threads)


def timed(work: Callable[[], object]) -> tuple[float, float, object]:
    """Returns the seconds by the clock, those of the processors, and the result."""
    clock, processor = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - clock, time.process_time() - processor, result


def megabytes(field: str) -> float:
    return int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main() -> None:
    growers = {"xgboost": grow_xgboost, "lightgbm": grow_lightgbm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=growers)
    parser.add_argument("data", type=Path)
    parser.add_argument("workload", choices=["flights", "numbers", "tailnum"])
    parser.add_argument("threads", type=int)
    args = parser.parse_args()
    (train, test), categories = load(args.workload, args.data)

    def grow() -> Scorer:
        return growers[args.peer](train, categories, args.threads, args.workload == "tailnum")

    # This makes the kernel forget the peak so far.
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    fits = [timed(grow)]
    extra_mb = megabytes("VmHWM") - before
    fits += [timed(grow) for _ in range(2 if args.workload == "flights" else 0)]
    predictions = [timed(lambda: fits[0][2](test[0])) for _ in range(3)]
    result = dict(peer=args.peer, workload=args.workload, threads=args.threads)
    result.update(fit_sec=min(x[0] for x in fits), processor_sec=min(x[1] for x in fits))
    result.update(extra_mb=extra_mb, predict_sec=min(x[0] for x in predictions))
    auc = wl.quality(wl.WORKLOADS["wide_deep"], predictions[0][2][:, None], test[1])
    print(json.dumps(dict(result, auc=auc)))


if __name__ == "__main__":
    main()
