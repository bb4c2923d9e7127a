"""scikit-learn's cross-validation and generative models."""

import inputs
import numpy as np


def cross_validation(ask, timer):
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.metrics import log_loss

    x, y = inputs.load(ask)
    search = LogisticRegressionCV(Cs=1 / np.array(ask.Strengths), cv=5, scoring="neg_log_loss", solver=ask.Solvers)
    timer.name("scikit-learn", f"LogisticRegressionCV, {ask.Solvers}")
    timer.best(lambda: search.fit(x, y))
    timer.values(log_loss(y, search.predict_proba(x), normalize=False))
    timer.result["Note"] = f"λ = {1 / np.ravel(search.C_)[0]:.3g}"


def generative(ask, timer):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
    from sklearn.mixture import GaussianMixture
    from sklearn.naive_bayes import GaussianNB, MultinomialNB

    models = [
        GaussianNB(),
        MultinomialNB(),
        LinearDiscriminantAnalysis(solver="lsqr"),
        QuadraticDiscriminantAnalysis(solver="eigen"),
        GaussianMixture(8, max_iter=20, tol=0, init_params="random_from_data", random_state=0),
    ]
    model = next(m for m in models if type(m).__name__ == ask.Solvers)
    x, y = inputs.load(ask)
    timer.name("scikit-learn")
    timer.best(lambda: model.fit(x, y))
    x, y = x[:10_000], y[:10_000].astype(int)
    if isinstance(model, GaussianMixture):
        timer.values(-model.score(x))
    else:
        timer.values(-model.predict_log_proba(x)[np.arange(len(y)), y].mean())
