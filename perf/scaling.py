"""Does analysis scale? The metrics with their intervals, on simulated answers of 8 and of 80 models.

python perf/scaling.py
"""

import time

import numpy as np
import pandas as pd

import culturemeter as cm
from measure import alone, machine, peak_gigabytes
from simulation import answered, as_answers, design


def analyse(models: int) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    each = (
        as_answers(answered(design(), rng.uniform(0.3, 0.7), rng), f"simulated {number}")
        for number in range(models)
    )
    answers = pd.concat(each, ignore_index=True)
    start = time.perf_counter()
    cm.accuracy(answers, ["model", "domain", "language"])
    cm.accuracy(answers, ["model", "nation"], weighting="balanced")
    cm.total_coverage(answers, by=["model", "domain"])
    cm.smooth_coverage(answers, by=["model", "domain"])
    cm.pairwise_coverage(answers)
    cm.scenario_coverage(answers)
    return time.perf_counter() - start, peak_gigabytes()


if __name__ == "__main__":
    results = {models: alone(analyse, models) for models in (8, 80)}
    print(machine())
    for models, (seconds, gigabytes) in results.items():
        print(
            f"{models} models × 49,280 answers: {seconds:.1f} s, {seconds / results[8][0]:.1f}×, peak "
            f"{gigabytes:.2f} GB"
        )
