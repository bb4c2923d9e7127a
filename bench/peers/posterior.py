"""NumPyro's no-U-turn sampler, on the models of bench/posterior.go."""

import os
import time

import inputs
import numpy as np


def sample(ask, timer):
    """Runs 4 chains of 1,000 warm-up and 1,000 kept draws, and scales the time to 1,000 effective draws of the worst parameter."""
    import numpyro

    side_by_side = 2 if os.cpu_count() < 4 else 4
    numpyro.set_host_device_count(side_by_side)
    numpyro.enable_x64()
    import jax
    import jax.numpy as jnp
    from numpyro import distributions as dist
    from numpyro.infer import MCMC, NUTS, init_to_value

    numbers, y = inputs.load(ask)
    x, y = jnp.asarray(numbers), jnp.asarray(y)
    starts = {"base": 0.0, "top": 1.0, "slope": 1.0, "middle": 0.0, "growth": 0.0}

    def flat(name):
        return numpyro.sample(name, dist.ImproperUniform(dist.constraints.real, (), ()))

    def logistic():
        w = numpyro.sample("w", dist.Normal(0, 1).expand([ask.Cols]))
        numpyro.sample("y", dist.Bernoulli(logits=x @ w + flat("b")), obs=y)

    def curve():
        base, top, slope, middle, growth = map(flat, starts)
        mean = base + top * jax.nn.sigmoid(slope * (x[:, 0] - middle)) * jnp.exp(growth * x[:, 1])
        numpyro.sample("y", dist.Normal(mean, numpyro.deterministic("noise", jnp.exp(flat("_noise")))), obs=y)

    def groups():
        levels, group = np.unique(numbers[:, 0], return_inverse=True)
        w, deviation = numpyro.sample("w", dist.Normal(0, 1).expand([ask.Cols - 1])), numpyro.sample("sd", dist.Exponential(1 / 2.5))
        if ask.Solvers.endswith("/centred"):
            effects = numpyro.sample("_effects", dist.Normal(0, deviation).expand([len(levels)]))
        else:
            effects = deviation * numpyro.sample("_effects", dist.Normal(0, 1).expand([len(levels)]))
        numpyro.sample("y", dist.Bernoulli(logits=x[:, 1:] @ w + effects[group] + flat("b")), obs=y)

    dense = ask.Solvers.endswith("/dense")
    kernel = NUTS({"logistic": logistic, "curve": curve, "groups": groups}[ask.Kind], dense_mass=dense, init_strategy=init_to_value(values=starts))
    chains = MCMC(kernel, num_warmup=1000, num_samples=1000, num_chains=side_by_side, progress_bar=False)

    def run(seed):
        chains.run(jax.random.key(seed))
        draws = chains.get_samples(group_by_chain=True)
        return np.concatenate([np.reshape(v, (side_by_side, 1000, -1)) for name, v in draws.items() if name[0] != "_"], axis=2)

    run(99)  # compiles
    start = time.perf_counter()
    draws = np.concatenate([run(seed) for seed in range(4 // side_by_side)])
    seconds = time.perf_counter() - start
    effective = numpyro.diagnostics.effective_sample_size(draws).min()
    timer.name("numpyro", ask.Solvers.partition("/")[2])
    timer.values(np.abs(draws.mean((0, 1))).sum(), draws.std((0, 1)).sum())
    timer.result.update(Seconds=seconds * 1000 / effective, Note=f"{effective:.0f} effective draws in {seconds:.1f} s")
