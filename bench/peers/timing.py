"""The clock, with the rules of bench/timing.go."""

import json
import os
import threading
import time
from importlib.metadata import version

NAMES = {"jax": "JAX", "numpyro": "NumPyro", "torch": "PyTorch"}


class Timer:
    def __init__(self, ask):
        self.ask, self.result = ask, {}

    def name(self, package, detail=""):
        name = NAMES.get(package, package)
        self.result.update(Name=f"{name} {detail}".strip(), Version=f"{name} {version(package)}")

    def once(self, run):
        """Returns what run does, and keeps its time. A run that outlasts our patience ends the process."""
        limit = self.ask.Patience
        alarm = threading.Timer(limit, lambda: self.finish(Seconds=limit, Unfinished=True))
        alarm.daemon = True
        alarm.start()
        start = time.perf_counter()
        value = run()
        self.result["Seconds"] = time.perf_counter() - start
        alarm.cancel()
        return value

    def repeat(self, run):
        """Follows once with more runs, and keeps the shortest."""
        times = [self.result["Seconds"]]
        while not self.ask.Once and (sum(times) < 0.3 or len(times) < 5 and sum(times) < 2 or len(times) < 2 and sum(times) < 5):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        self.result["Seconds"] = min(times)

    def best(self, run):
        value = self.once(run)
        self.repeat(run)
        return value

    def values(self, *values):
        self.result["Values"] = [float(v) for v in values]

    def finish(self, **fields):
        print(json.dumps(self.result | fields), flush=True)
        os._exit(0)
