"""The arrays that the Go side wrote."""

import os

import numpy as np
import scipy.sparse


def load(ask):
    def part(name):
        return np.load(f"{ask.Stem}.{name}.npy")

    x, y = part("x"), part("y")
    if os.path.exists(f"{ask.Stem}.starts.npy"):
        return scipy.sparse.csr_matrix((x, part("index"), part("starts")), (len(y), ask.Cols)), y
    return x.reshape(-1, ask.Cols), y


def params(ask, dtype):
    return [np.array(p["Values"], dtype).reshape(p["Shape"]) for p in ask.Params]
