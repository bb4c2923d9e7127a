"""Writes metrics.json: cases with ties and weights, and scikit-learn's metrics on them."""
import json
import pathlib

import numpy as np
from sklearn import calibration, metrics as m

rng = np.random.default_rng(1)
cases = []
for n, k, weighted in [(12, 2, False), (60, 2, False), (60, 2, True), (150, 2, True), (40, 3, False), (40, 4, True)]:
    counts = rng.integers(0, 6, (n, k)) + np.eye(k, dtype=int)[rng.integers(0, k, n)]
    p = counts / counts.sum(1, keepdims=True)  # with ties, and exact zeros and ones
    y = np.array([rng.choice(k, p=0.7 * row + 0.3 / k) for row in p])
    w = rng.integers(0, 9, n) / 4 if weighted else None
    decided = p.argmax(1)
    target = np.round(1e6 + rng.normal(size=n), 2)
    value = np.round(target + rng.normal(size=n) / 2, 2)
    kw = dict(sample_weight=w)
    precision, recall, f1, _ = m.precision_recall_fscore_support(y, decided, **kw)
    case = dict(
        Y=y, P=p.ravel(), W=w, Decided=decided, Target=target, Value=value,
        LogLoss=m.log_loss(y, p, **kw), Brier=m.brier_score_loss(y, p, **kw),
        ErrorRate=m.zero_one_loss(y, decided, **kw), Confusion=m.confusion_matrix(y, decided, **kw),
        Precision=precision, Recall=recall, F1=f1,
        RMSE=m.root_mean_squared_error(target, value, **kw), R2=m.r2_score(target, value, **kw),
    )
    if k == 2:
        fpr, tpr, _ = m.roc_curve(y, p[:, 1], drop_intermediate=False, **kw)
        copies = np.repeat(np.arange(n), 1 if w is None else (4 * w).astype(int))  # calibration_curve takes no weights
        observed, predicted = calibration.calibration_curve(y[copies], p[copies, 1], n_bins=10)
        case |= dict(
            AUC=m.roc_auc_score(y, p[:, 1], **kw), AveragePrecision=m.average_precision_score(y, p[:, 1], **kw),
            FPR=fpr[1:], TPR=tpr[1:], Observed=observed, Predicted=predicted,
        )
    cases.append(json.dumps(case, default=np.ndarray.tolist, separators=(",", ":")))
pathlib.Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(cases) + "\n]\n")
