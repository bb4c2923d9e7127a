"""Fits of Σ loss + ‖w‖²/2, each at the loosest tolerance that comes within the gap of the optimum."""

import inputs
import numpy as np
from scipy.special import expit, logsumexp

TOLERANCES = [float(f"{m}e{e}") for e in range(1, -11, -1) for m in (3, 1)]


def objective(kind, x, y, model):
    w = np.atleast_2d(model.coef_).astype(np.float64)
    z = x @ w.T + model.intercept_
    if kind == "regression":
        loss = (z[:, 0] - y) ** 2 / 2
    elif kind == "poisson":
        loss = np.exp(z[:, 0]) - y - y * (z[:, 0] - np.log(np.maximum(y, 1)))
    elif kind == "svm":
        loss = np.maximum(0, 1 - (2 * y - 1) * z[:, 0])
    elif len(w) == 1:
        loss = np.logaddexp(0, z[:, 0]) - y * z[:, 0]
    else:
        loss = logsumexp(z, axis=1) - z[np.arange(len(y)), y.astype(int)]
    return loss.sum() + (w**2).sum() / 2


def estimator(ask, rows):
    """Returns a function from a tolerance to an unfitted model."""
    from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
    from sklearn.svm import LinearSVC

    solver, _, variant = ask.Solvers.partition("/")
    if solver == "glum":
        from glum import GeneralizedLinearRegressor

        return lambda tol: GeneralizedLinearRegressor(family=ask.Kind or "binomial", alpha=1 / rows, l1_ratio=0, gradient_tol=tol)
    if ask.Kind == "poisson":
        return lambda tol: PoissonRegressor(alpha=1 / rows, solver=solver, tol=tol)
    if ask.Kind == "regression":
        return lambda tol: Ridge(solver=solver, tol=tol)
    if ask.Kind == "svm":
        return lambda tol: LinearSVC(loss="hinge", tol=tol, max_iter=10**7, random_state=0)
    # LIBLINEAR puts the intercept under the prior. Scaling loosens that, but slows the dual method.
    scaling = {"liblinear": 10, "liblinear/dual/scaled": 3}.get(ask.Solvers, 1)
    return lambda tol: LogisticRegression(
        solver=solver, dual=variant.startswith("dual"), tol=tol, max_iter=10_000, intercept_scaling=scaling, random_state=0
    )


def label(ask, timer, prefix=""):
    if ask.Solvers == "glum":
        timer.name("glum", prefix)
    else:
        solver = ask.Solvers.replace("/f32", ", float32").replace("/", ", ").replace("liblinear", "LIBLINEAR")
        timer.name("scikit-learn", f"{solver} {prefix}")


def search(ask, timer, run, judge):
    """Times run at the first tolerance whose model comes within the gap."""
    liblinear, gaps = ask.Solvers.startswith("liblinear"), []
    start = ask.Tolerance or (30 if liblinear else 1)
    for tol in (t for t in TOLERANCES if t <= start):
        timer.result["Tolerance"] = tol
        model = timer.once(lambda: run(tol))
        gap = judge(model) / ask.Optima[0] - 1
        if gap < -ask.Gap / 10:
            raise SystemExit(f"the fit is {-gap:.1e} below what was taken for the optimum")
        if gap <= ask.Gap:
            timer.repeat(lambda: run(tol))
            timer.result["Note"] = f"tolerance {tol:g}, gap {gap:.1e}"
            return
        gaps.append(gap)
        if liblinear and tol <= 1e-4 and gap > 0.99 * gaps[-3]:
            break  # It has converged, and the prior on its intercept keeps it away.
    timer.finish(Unfinished=True, Note=f"never gets below a gap of {gap:.1e}")


def standard_errors(x, y, model):
    if hasattr(model, "std_errors"):
        return model.std_errors(x, y, robust=False, dispersion=1.0)
    p = expit(x @ model.coef_[0] + model.intercept_)
    root = np.sqrt(p * (1 - p))
    scaled = x * root[:, None]
    edge = root @ scaled
    hessian = np.block([[scaled.T @ scaled + np.eye(x.shape[1]), edge[:, None]], [edge, root @ root]])
    return np.sqrt(np.diag(np.linalg.inv(hessian)))


def fit(ask, timer):
    from sklearn.preprocessing import PolynomialFeatures

    x, y = inputs.load(ask)
    expand = PolynomialFeatures(ask.Degree, include_bias=False).fit_transform if ask.Degree > 1 else lambda x: x
    wide, make = expand(x), estimator(ask, len(y))
    given = x.astype(np.float32) if ask.Solvers.endswith("/f32") else x

    def run(tol):
        model = make(tol).fit(expand(given), y)
        if ask.Errors:
            timer.values(standard_errors(given, y, model).mean())
        return model

    label(ask, timer, "with NumPy" if ask.Errors and ask.Solvers != "glum" else "")
    search(ask, timer, run, lambda model: objective(ask.Kind, wide, y, model))


def file(ask, timer):
    import pandas

    def read():
        reader = pandas.read_parquet if ask.File.endswith(".parquet") else pandas.read_csv
        table = reader(ask.File, engine="pyarrow")
        y = table.pop("y").to_numpy(np.float64)
        return table.to_numpy(np.float64), y

    x, y = read()
    make = estimator(ask, len(y))
    label(ask, timer, "after pyarrow")

    def judge(model):
        return objective("", x, y, model)

    # The tolerance is found without reading the file each time.
    search(ask, timer, lambda tol: make(tol).fit(x, y), judge)
    timer.best(lambda: make(timer.result["Tolerance"]).fit(*read()))
