"""Times one peer: reads a request from standard input and prints a timing, both as JSON.

bench/peers.go describes the request, and bench/timing.go the timing.
"""

import json
import sys
import warnings
from types import SimpleNamespace

import convex
import fits
import posterior
import scoring
import steps
import tables
from timing import Timer

JOBS = {
    "convex": convex.fit,
    "file": convex.file,
    "cv": fits.cross_validation,
    "generative": fits.generative,
    "posterior": posterior.sample,
    "custom": steps.custom,
    "network": steps.network,
    "conv": steps.conv,
    "embed": steps.embed,
    "predict": scoring.predict,
    "metrics": scoring.metrics,
    "parquet": scoring.parquet,
    "table": tables.measure,
}

warnings.simplefilter("ignore")
ask = SimpleNamespace(**json.load(sys.stdin))
timer = Timer(ask)
JOBS[ask.Job](ask, timer)
timer.finish()
