"""Boosted trees on the flights, with XGBoost or LightGBM on one thread. Prints one JSON line."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import lightgbm
import numpy as np
import xgboost

import workloads as wl

TREES, DEPTH, RATE, BINS = 100, 6, 0.1, 256
NUMBERS = ["month", "day", "hour", "distance"]
CATEGORIES = ["dest", "carrier", "origin"]

Scorer = Callable[[np.ndarray], np.ndarray]
Result = TypeVar("Result")


def matrix_of(table: wl.Arrays, words: wl.Arrays) -> np.ndarray:
    ids = [np.searchsorted(words[name], table[name]) for name in CATEGORIES]
    return np.stack([table[name] for name in NUMBERS] + ids, axis=1).astype(np.float32)


def grow_xgboost(x: np.ndarray, y: np.ndarray) -> Scorer:
    kinds = ["q" for _ in NUMBERS] + ["c" for _ in CATEGORIES]
    binned = xgboost.QuantileDMatrix(
        x, y, feature_types=kinds, enable_categorical=True, max_bin=BINS, nthread=1
    )
    settings = dict(objective="binary:logistic", tree_method="hist", nthread=1)
    settings.update(max_depth=DEPTH, eta=RATE, max_bin=BINS, reg_lambda=1)
    return xgboost.train(settings, binned, num_boost_round=TREES).inplace_predict


def grow_lightgbm(x: np.ndarray, y: np.ndarray) -> Scorer:
    binned = lightgbm.Dataset(x, y, categorical_feature=list(range(len(NUMBERS), x.shape[1])))
    settings = dict(objective="binary", num_threads=1, verbosity=-1, num_leaves=2**DEPTH)
    settings.update(max_depth=DEPTH, learning_rate=RATE, max_bin=BINS, lambda_l2=1)
    booster = lightgbm.train(settings, binned, num_boost_round=TREES)
    return lambda rows: booster.predict(rows, num_threads=1)


def best_of_three(work: Callable[[], Result]) -> tuple[float, Result]:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def main() -> None:
    growers = {"xgboost": grow_xgboost, "lightgbm": grow_lightgbm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=growers)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()

    workload = wl.WORKLOADS["wide_deep"]
    train, test = wl.load(workload, args.data)
    words = wl.vocabularies(train, test)
    x, new_x = matrix_of(train, words), matrix_of(test, words)
    fit_sec, score = best_of_three(lambda: growers[args.peer](x, train["label"]))
    predict_sec, scores = best_of_three(lambda: score(new_x))
    auc = wl.quality(workload, scores[:, None], test["label"])
    print(json.dumps(dict(peer=args.peer, fit_sec=fit_sec, predict_sec=predict_sec, auc=auc)))


if __name__ == "__main__":
    main()
