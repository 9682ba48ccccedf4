"""Fits peers on one thread to the splits that bench/tables.R wrote, and writes their predictions.

An engine runs at its defaults. With "_stopped" after its name, it has a rate of 0.05 and stops
early on 15% of the training rows.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost


def new_model(engine: str, task: str, categories: list[str], **settings: Any) -> Any:
    """Returns None if the engine lacks the task's objective."""
    kind = "Classifier" if task == "classes" else "Regressor"
    is_quantile = task[0].isdigit()
    if engine == "catboost":
        make = getattr(catboost, "CatBoost" + kind)
        return make(cat_features=categories, thread_count=1, silent=True, allow_writing_files=False)
    if engine == "lightgbm":
        if task == "cox":
            return None
        if task == "poisson":
            settings.update(objective="poisson")
        if is_quantile:
            settings.update(objective="quantile", alpha=float(task))
        return getattr(lightgbm, "LGBM" + kind)(n_jobs=1, verbosity=-1, **settings)
    if task in ("poisson", "cox"):
        settings.update(objective={"poisson": "count:poisson", "cox": "survival:cox"}[task])
    if is_quantile:
        settings.update(objective="reg:quantileerror", quantile_alpha=float(task))
    return getattr(xgboost, "XGB" + kind)(n_jobs=1, enable_categorical=True, **settings)


def run(name: str, path: Path) -> None:
    engine, _, stops = name.partition("_")
    x = pd.read_csv(path, dtype={"task": str})
    task, y, is_test = x.pop("task")[0], x.pop("target"), x.pop("is_test")
    categories = list(x.select_dtypes(exclude="number"))
    x = x.astype(dict.fromkeys(categories, "category"))
    settings = dict(n_estimators=2000, learning_rate=0.05, early_stopping_rounds=50)
    model = new_model(engine, task, categories, **(settings if stops else {}))
    if model is None:
        return
    is_held = ~is_test & (np.arange(len(y)) % 20 < 3) & bool(stops)
    options: dict[str, Any] = dict(eval_set=[(x[is_held], y[is_held])]) if stops else {}
    if engine == "xgboost":
        options.update(verbose=False)
    start = time.process_time()
    model.fit(x[~is_test & ~is_held], y[~is_test & ~is_held], **options)
    seconds = time.process_time() - start
    predicted = (model.predict_proba if task == "classes" else model.predict)(x[is_test])
    np.savetxt(path.with_suffix(f".{name}.txt"), predicted, header=str(seconds), comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("engines", nargs="+")
    args = parser.parse_args()
    for path in sorted(args.directory.glob("*.csv")):
        for name in args.engines:
            run(name, path)


if __name__ == "__main__":
    main()
