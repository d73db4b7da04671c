"""Fits linear models on TF-IDF rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from claimsieve_lab.signals.task import Task
from claimsieve_stance.signals.methods import Linear
from claimsieve_stance.signals.tfidf import Tfidf

LEARNERS: dict[str, Callable[[], Any]] = {
    "svm": lambda: LinearSVC(class_weight="balanced", random_state=0),
    "logistic": lambda: LogisticRegression(C=10, class_weight="balanced", max_iter=1_000),
    "bayes": lambda: MultinomialNB(alpha=0.1),
}
_NEVER = -20.0


def fit_linear(learner: str, features: Tfidf, rows: Any, task: Task) -> Linear:
    weights = np.zeros((len(features.terms), task.heads, len(task.labels)), np.float32)
    bias = np.full(weights.shape[1:], _NEVER, np.float32)
    for head, answers in enumerate(task.answers.T):
        present = np.unique(answers)
        bias[head, present] = 0
        if len(present) < 2:
            continue
        model = LEARNERS[learner]().fit(rows, answers)
        slopes, offsets = (
            (model.feature_log_prob_, model.class_log_prior_)
            if learner == "bayes"
            else (model.coef_, model.intercept_)
        )
        # With two classes scikit-learn scores only the second.
        scored = present[-len(slopes) :]
        weights[:, head, scored], bias[head, scored] = slopes.T, offsets
    return Linear(features, weights.reshape(len(weights), -1), bias)
