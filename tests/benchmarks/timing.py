"""How every benchmark times things: interleaved runs, their median, and a ratio against a target."""

import gc
import statistics
import time


def medians(*jobs, rounds=7, clock=time.perf_counter):
    """The median seconds of each job. They take turns, so that a slow spell hits them all alike."""
    samples = [[] for _ in jobs]
    for _ in range(rounds):
        for job, times in zip(jobs, samples, strict=True):
            gc.collect()
            start = clock()
            job()
            times.append(clock() - start)
    return [statistics.median(times) for times in samples]


def report(work, ratio, detail, *, at_least=None, at_most=None):
    """Print one line of results, and say so when the target is missed."""
    met = ratio >= at_least if at_most is None else ratio <= at_most
    target = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    print(f"{work}: {ratio:.3g} (target {target}: {'met' if met else 'MISSED'}); {detail}", flush=True)
