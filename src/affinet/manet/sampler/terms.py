"""The terms of a parent's probit, in the form that the samplers take.

    η[i, j] = u[j] + Σ coefficient[t] · x[i, a] · w[j, b], over terms t = (a, b)

Column 0 of x and of w is 1, so μ is the term (0, 0), β is (a, 0) and γ is (0, b). A parent's
parameters are its u, if the model has them, and then the terms' coefficients.
"""

from dataclasses import dataclass

import numpy as np

from affinet.manet.priors import Priors
from affinet.manet.regressors import Regressors


@dataclass(frozen=True, eq=False)
class Terms:
    x: np.ndarray  # actors × columns
    w: np.ndarray  # events × columns
    columns: np.ndarray  # (a, b) of each term
    variances: np.ndarray  # of the prior on each parameter
    # The first columns of x are those whose effect varies by event: the 1, and any in a pair.
    n_varying: int
    # The variance of the half-normal prior on σ, the standard deviation of u. 0 if σ is fixed.
    sd_variance: float

    @property
    def n_effects(self) -> int:
        """The number of u: one for each event, or none."""
        return len(self.variances) - len(self.columns)

    @property
    def has_event_covariates(self) -> bool:
        return self.w.shape[1] > 1


def list_terms(regressors: Regressors, priors: Priors, event_effects: bool) -> Terms:
    """Without event covariates, each event's intercept is u[j], plus μ if its prior is learnt."""
    x, w, pairs = regressors.actor_values, regressors.event_values, regressors.pairs
    learnt = event_effects if w.shape[1] else priors.attendance == "learnt"
    is_paired = np.isin(np.arange(x.shape[1]), pairs[:, 0])
    order = np.argsort(~is_paired, kind="stable")
    place = 1 + np.argsort(order)

    terms = [(0, 0, priors.intercept_variance)] if learnt or w.shape[1] else []
    terms += [(a, 0, priors.actor_variance) for a in place]
    terms += [(0, 1 + b, priors.event_variance) for b in range(w.shape[1])]
    terms += [(place[a], 1 + b, priors.actor_variance) for a, b in pairs]
    table = np.reshape(terms, (-1, 3))
    n_effects = len(w) if learnt or not w.shape[1] else 0
    return Terms(
        x=np.column_stack([np.ones(len(x)), x[:, order]]),
        w=np.column_stack([np.ones(len(w)), w]),
        columns=table[:, :2].astype(np.int64),
        variances=np.r_[np.full(n_effects, priors.intercept_variance), table[:, 2]],
        n_varying=1 + int(is_paired.sum()),
        sd_variance=priors.event_variance if learnt else 0.0,
    )


def name_parameters(terms: Terms, values: np.ndarray) -> dict[str, np.ndarray]:
    """The parents' parameters, under the names of a fit's draws."""
    if not terms.sd_variance:
        return {"coefficients": values}
    effects, coefficients = np.split(values, [terms.n_effects], axis=-1)
    if terms.has_event_covariates:
        return {"coefficients": coefficients, "event_effects": effects}
    intercepts = effects + coefficients[..., :1]
    return {"coefficients": np.concatenate([intercepts, coefficients[..., 1:]], -1)}
