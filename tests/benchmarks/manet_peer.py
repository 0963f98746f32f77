"""Times NumPyro's NUTS on manet+cov at K = 2, with the heirs summed out, and writes JSON."""

import json
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.scipy.special import log_ndtr, logsumexp
from numpyro import distributions
from numpyro.infer import NUTS

WARM_UP, DRAWS = 1_000, 3_000

data = np.load(sys.argv[1])
attendance, actors, events = data["attendance"], data["actors"], data["events"]


def log_joint(weights, coefficients):
    """log P(heir, attendance), as heirs × actors."""
    intercepts, of_actors, of_events = jnp.split(coefficients, [1, 1 + actors.shape[1]], axis=1)
    parents = (of_actors @ actors.T)[:, :, None] + (intercepts + of_events @ events.T)[:, None, :]
    heirs = jnp.stack([parents[0], parents[1], parents.min(axis=0)])
    likelihoods = log_ndtr((2.0 * attendance - 1) * heirs).sum(axis=2)
    empty = np.where(attendance.any(axis=1), -1e30, 0.0)
    return jnp.log(weights)[:, None] + jnp.vstack([empty, likelihoods])


def model():
    weights = numpyro.sample("weights", distributions.Dirichlet(jnp.ones(4)))
    shape = 2, 1 + actors.shape[1] + events.shape[1]
    coefficients = numpyro.sample("coefficients", distributions.Normal(0, 5**0.5).expand(shape))
    numpyro.factor("attendance", logsumexp(log_joint(weights, coefficients), axis=0).sum())


# The whole chain is one compiled function, so that the timing includes no compiling.
kernel = NUTS(model)
start = kernel.init(jax.random.key(0), WARM_UP, model_args=(), model_kwargs={})


@jax.jit
def chain(state):
    def transition(state, _):
        state = kernel.sample(state, (), {})
        return state, state.z

    positions = jax.lax.scan(transition, state, length=WARM_UP + DRAWS)[1]
    kept = {name: values[WARM_UP:] for name, values in positions.items()}
    return jax.vmap(kernel.postprocess_fn((), {}))(kept)


compiled = chain.lower(start).compile()
began = time.process_time()
draws = jax.block_until_ready(compiled(start))
cpu = time.process_time() - began

joint = jax.vmap(log_joint)(draws["weights"][::10], draws["coefficients"][::10])
heirs = jax.nn.softmax(joint, axis=1).mean(axis=0).argmax(axis=0)
answer = {"cpu": cpu, "heirs": heirs.tolist(), "draws": draws["coefficients"].tolist()}
Path(sys.argv[2]).write_text(json.dumps(answer))
