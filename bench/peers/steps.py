"""Gradients and epochs in JAX and PyTorch, from the Go side's start values. Compiling is not timed."""

import inputs
import numpy as np

# The twins of bench/functions.go. m is the array library and nn its neural-network functions.


def waves(m, nn, x, A, a, u, c, B, b, v):
    return m.sin(x @ A + a) @ u + c + m.exp(-((x @ B + b) ** 2)) @ v


def experts(m, nn, x, A, a, B, b):
    return (nn.softmax(x @ A + a, 1) * (x @ B + b)).sum(1)


def factors(m, nn, x, V, w, b):
    return (x @ w + b)[:, 0] + ((x @ V) ** 2 - x**2 @ V**2).sum(1) / 2


def saturation(m, nn, x, k, w, b):
    return (m.log(1 + nn.softplus(x * k)) / m.sqrt(1 + x**2)) @ w + b


def gated(m, nn, x, A, a, B, b, u, c):
    return ((x @ A + a) * nn.sigmoid(x @ B + b)) @ u + c


def powers(m, nn, x, h, w, b):
    p = (1 + x**2) ** h
    return (p / (1 + p)) @ w + b


def normed(m, nn, x, A, a, u, c):
    z = x @ A + a
    return m.tanh(z / m.sqrt(1 + (z**2).sum(1))[:, None]) @ u + c


FUNCTIONS = {f.__name__: f for f in (waves, experts, factors, saturation, gated, powers, normed)}


def compiled(ask, function):
    """The function as the peer torch/compile runs it, and the words for that. It needs a C++ compiler."""
    import torch

    return (torch.compile(function), "compiled") if ask.Solvers == "torch/compile" else (function, "")


def length(grads):
    return np.sqrt(sum((np.asarray(g, np.float64) ** 2).sum() for g in grads))


def custom(ask, timer):
    """One float64 loss and gradient over all rows."""
    x, y = inputs.load(ask)
    theta, rows = inputs.params(ask, np.float64), len(y)

    def loss(m, nn, theta, x, y):
        f = FUNCTIONS[ask.Kind](m, nn, x, *theta).reshape(-1)
        return (nn.softplus(f) - y * f).sum()

    if ask.Solvers.startswith("torch"):
        import torch

        forward, how = compiled(ask, lambda *args: loss(torch, torch.nn.functional, *args))
        timer.name("torch", how)
        theta, x, y = [torch.tensor(t, requires_grad=True) for t in theta], torch.tensor(x), torch.tensor(y)

        def run():
            value = forward(theta, x, y)
            return value.item(), torch.autograd.grad(value, theta)
    else:
        import jax
        import jax.numpy as jnp

        jax.config.update("jax_enable_x64", True)
        whole = jax.value_and_grad(lambda *args: loss(jnp, jax.nn, *args))

        def tiled(theta, x, y):
            def add(total, tile):
                return jax.tree.map(jnp.add, total, whole(theta, *tile)), None

            size = np.gcd(rows, 2000)
            zero = jnp.zeros(()), [jnp.zeros_like(t) for t in theta]
            return jax.lax.scan(add, zero, (x.reshape(-1, size, ask.Cols), y.reshape(-1, size)))[0]

        timer.name("jax", "jitted" if ask.Solvers == "jax" else "jitted, tiled by hand")
        step, args = jax.jit(whole if ask.Solvers == "jax" else tiled), jax.device_put((theta, x, y))

        def run():
            return jax.block_until_ready(step(*args))

    value, grads = run()
    timer.values(value / rows, length(grads) / rows)
    timer.best(run)


def network(ask, timer):
    """One float32 epoch of ADAM. The batches are cut beforehand, and not shuffled."""
    x, y = inputs.load(ask)
    x, y = x.astype(np.float32), y.astype(np.float32 if ask.Classes == 2 else np.int64)
    train = torch_network if ask.Solvers.startswith("torch") else jax_network
    epoch = train(ask, timer, inputs.params(ask, np.float32), x, y)
    epoch()
    timer.best(epoch)


def conv(ask, timer):
    """The same for a convolutional network, with channels last, which is PyTorch's faster layout."""
    import torch
    from torch.nn import functional

    x, y = inputs.load(ask)
    theta = [torch.tensor(t) for t in inputs.params(ask, np.float32)]
    channels = theta[0].shape[1]
    side = round((ask.Cols // channels) ** 0.5)
    x = torch.tensor(x).float().reshape(-1, channels, side, side).contiguous(memory_format=torch.channels_last)
    for i in range(0, len(theta) - 2, 2):
        theta[i], theta[i + 1] = theta[i].contiguous(memory_format=torch.channels_last), theta[i + 1].reshape(-1)

    def loss(x, y):
        for i, block in enumerate(ask.Blocks):
            x = functional.relu(functional.conv2d(x, theta[2 * i], theta[2 * i + 1], block["Stride"], block["Pad"]))
            x = functional.max_pool2d(x, block["Pool"]) if block["Pool"] else x
        return functional.cross_entropy(torch.addmm(theta[-1], x.flatten(1), theta[-2]), y)

    epoch = torch_epoch(ask, timer, loss, [t.requires_grad_() for t in theta], x, torch.tensor(y).long())
    epoch()
    timer.best(epoch)


def embed(ask, timer):
    """The same for a matrix factorisation, where each step touches only its own rows of the tables."""
    import torch
    from torch.nn import functional

    x, y = inputs.load(ask)
    codes = [torch.tensor(np.unique(column, return_inverse=True)[1]) for column in x.T]
    theta = [torch.tensor(t, requires_grad=True) for t in inputs.params(ask, np.float32)]
    y = torch.tensor(y).float()

    def loss(user, item, y):
        taste, trait, a, b = (functional.embedding(ids, table, sparse=True) for ids, table in zip([user, item] * 2, theta))
        return functional.binary_cross_entropy_with_logits((taste * trait).sum(1) + (a + b)[:, 0], y)

    timer.name("torch", "with SparseAdam")
    value = loss(*codes, y)
    timer.values(value.item(), length(g.to_dense() for g in torch.autograd.grad(value, theta)))
    adam, batches = torch.optim.SparseAdam(theta), list(zip(*(t.split(ask.Batch) for t in (*codes, y))))

    def epoch():
        for batch in batches:
            adam.zero_grad()
            loss(*batch).backward()
            adam.step()

    timer.best(epoch)


def torch_network(ask, timer, theta, x, y):
    import torch
    from torch.nn import functional

    theta, x, y = [torch.tensor(t, requires_grad=True) for t in theta], torch.tensor(x), torch.tensor(y)
    activation = getattr(torch, ask.Kind)

    def loss(x, y):
        for i in range(0, len(theta), 2):
            x = torch.addmm(theta[i + 1], activation(x) if i else x, theta[i])
        return functional.binary_cross_entropy_with_logits(x[:, 0], y) if ask.Classes == 2 else functional.cross_entropy(x, y)

    return torch_epoch(ask, timer, loss, theta, x, y)


def torch_epoch(ask, timer, loss, theta, x, y):
    import torch

    torch.set_flush_denormal(True)
    forward, how = compiled(ask, loss)
    timer.name("torch", f"{how} with fused ADAM".strip())
    value = loss(x, y)
    timer.values(value.item(), length(torch.autograd.grad(value, theta)))
    adam, batches = torch.optim.Adam(theta, fused=True), list(zip(x.split(ask.Batch), y.split(ask.Batch)))

    def epoch():
        for batch in batches:
            adam.zero_grad()
            forward(*batch).backward()
            adam.step()

    return epoch


def jax_network(ask, timer, theta, x, y):
    import jax
    import optax

    activation, adam = getattr(jax.nn, ask.Kind), optax.adam(1e-3)

    def loss(theta, x, y):
        for i in range(0, len(theta), 2):
            x = (activation(x) if i else x) @ theta[i] + theta[i + 1]
        if ask.Classes == 2:
            return optax.sigmoid_binary_cross_entropy(x[:, 0], y).mean()
        return optax.softmax_cross_entropy_with_integer_labels(x, y).mean()

    def step(carry, batch):
        updates, state = adam.update(jax.grad(loss)(carry[0], *batch), carry[1])
        return (optax.apply_updates(carry[0], updates), state), None

    timer.name("jax", "with the epoch jitted")
    value, grads = jax.jit(jax.value_and_grad(loss))(theta, x, y)
    timer.values(value, length(grads))
    epoch = jax.jit(lambda theta, batches: jax.lax.scan(step, (theta, adam.init(theta)), batches)[0])
    args = jax.device_put((theta, (x.reshape(-1, ask.Batch, ask.Cols), y.reshape(-1, ask.Batch))))
    return lambda: jax.block_until_ready(epoch(*args))
