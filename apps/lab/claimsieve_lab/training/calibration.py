"""Fits a temperature and a bias for each class, so that probabilities mean what they say."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp

from claimsieve.models.recipe import Calibration
from claimsieve.models.runtime import Floats

# Worth a few pairs' evidence that the model is right as it is, so that a tiny file cannot derail it.
_PRIOR = 2.0


def calibrate(logits: Floats, right: NDArray[np.bool_]) -> Calibration:
    """`right` marks, for each pair, the classes that its label allows."""

    def cost(values: NDArray[np.float64]) -> float:
        scaled = logits / np.exp(values[0]) + values[1:]
        likelihood = logsumexp(np.where(right, scaled, -np.inf), axis=1) - logsumexp(scaled, axis=1)
        return float(-likelihood.sum() + _PRIOR * values @ values)

    fitted = minimize(cost, np.zeros(1 + logits.shape[1]), method="L-BFGS-B").x
    return Calibration(
        temperature=round(float(np.exp(fitted[0])), 4), bias=tuple(fitted[1:].round(4).tolist())
    )
