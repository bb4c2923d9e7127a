"""Boosted models on a real table. The time is that of choosing and fitting, and the value is the test log loss or RMSE."""

import numpy as np
import pandas as pd


def trees(x, y, classes):
    """LightGBM, with the size and the number of its trees chosen on five folds."""
    import lightgbm

    common = {"learning_rate": 0.05, "feature_fraction": 0.8, "seed": 1, "verbose": -1}
    if classes > 2:
        common.update(objective="multiclass", num_class=classes)
    else:
        common.update(objective="binary" if classes else "l2")

    def fit():
        trials = {}
        for leaves in 4, 16, 63:
            stopping = lightgbm.early_stopping(30, verbose=False)
            history = lightgbm.cv({**common, "num_leaves": leaves}, lightgbm.Dataset(x, y), 3000, stratified=False, callbacks=[stopping])
            (losses,) = (values for name, values in history.items() if name.endswith("-mean"))
            trials[losses[-1]] = leaves, len(losses)
        leaves, rounds = trials[min(trials)]
        return lightgbm.train({**common, "num_leaves": leaves}, lightgbm.Dataset(x, y), rounds).predict

    return fit


def additive(x, y, classes):
    """The explainable boosting machine, at its defaults."""
    from interpret import glassbox

    if classes:
        return lambda: glassbox.ExplainableBoostingClassifier().fit(x, y).predict_proba
    return lambda: glassbox.ExplainableBoostingRegressor().fit(x, y).predict


def measure(ask, timer):
    timer.name(ask.Solvers)
    train, test = (pd.read_csv(f"{ask.Stem}.{part}.csv") for part in ("train", "test"))
    x, n = pd.concat([train, test], ignore_index=True), len(train)
    y, classes = x.pop("y").to_numpy(), 0
    for name in x.select_dtypes(exclude="number"):
        x[name] = x[name].astype("category")
    if ask.Kind == "classes":
        labels, y = np.unique(y, return_inverse=True)
        classes = len(labels)
    peer = trees if ask.Solvers == "lightgbm" else additive
    predicted, y = timer.once(peer(x[:n], y[:n], classes))(x[n:]), y[n:]
    if not classes:
        timer.values(np.sqrt(np.mean((predicted - y) ** 2)))
    elif predicted.ndim == 1:
        timer.values(-np.log(np.where(y == 1, predicted, 1 - predicted)).mean())
    else:
        timer.values(-np.log(predicted[np.arange(len(y)), y]).mean())
