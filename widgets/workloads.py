"""Each feature's usual job through each of its interfaces, to be timed. A job takes its size, in times the usual."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import widgets
from lab import adapt, drift, guard, llm, optim, physics, sweep
from lab.adapt import judged
from lab.drift import live
from lab.drift.live.rehearsal import Flatterer, sums
from lab.llm.loopback import serving
from widgets.timing import call_ms, command_ms

Times = Iterator[tuple[str, list[float]]]  # an interface, and its milliseconds


class Workloads:
    """A method for each feature. A widget's time is the kernel's, from a moved control to the new data."""

    def __init__(self, folder: Path, size: int, repeats: int) -> None:
        self._folder, self._size, self._repeats = folder, size, repeats

    def simulated_loop(self) -> Times:
        rounds = 20 * self._size
        yield self._python(lambda seed: drift.run("anchor_erosion", seed=seed, rounds=rounds))
        yield self._moving(widgets.Explorer(rounds=rounds).controls["seed"])
        yield self._command("run", "01_first_drift", "-p", "rounds", rounds)

    def code_pool(self) -> Times:
        yield self._python(lambda seed: drift.run("code_pool", seed=seed, rounds=20 * self._size))
        yield self._moving(widgets.Explorer("code_pool", rounds=20 * self._size).controls["seed"])

    def audit(self) -> Times:
        drift.run("healthy", guarded=False, rounds=20 * self._size).log.to_csv(
            log := self._new().with_suffix(".csv"), index=False
        )
        yield self._python(lambda _: guard.audit(log))
        yield self._command("audit", log)
        yield self._moving(widgets.Auditor(log).controls["erosion"])
        yield self._command("run", "08_audit_your_log", "-p", "log", log)

    def live_guard(self) -> Times:
        def watch(seed: int) -> None:
            rng, watcher = np.random.default_rng(seed), guard.Guard(self._new())
            for noise in rng.normal(0, 0.1, (20 * self._size, 30)):
                watcher.update(np.linspace(0, 3, 30) + noise, rng.normal(size=200))

        yield self._python(watch)

    def judge(self) -> Times:
        with serving(lambda _: "It is right.\nScore: 9") as (url, _):
            judge = llm.Judge("any", base_url=url)
            yield self._python(lambda _: judge("Why?", "Because of reason 1. " * 50 * self._size))

    def live_loop(self) -> Times:
        settings = live.Live(20 * self._size, tests=20)
        yield self._python(
            lambda _: live.Experiment(sums(), Flatterer(), out=self._new(), settings=settings, rounds=5).run(False)
        )
        with serving(lambda _: "Score: 9") as (url, _):
            sizes = "--rounds", 5, "--candidates", settings.candidates, "--option", "tests=20"
            yield self._command("experiment", "bfcl:simple_python", "--model", "any", "--base-url", url, *sizes)

    def optimizer(self) -> Times:
        f = optim.lookalike(8, 200 * self._size)

        def search(seed: int) -> Any:
            return optim.minimize(f, f.lower, f.upper, budget=20_000, seed=seed, vectorized=True)

        yield self._python(search)
        yield self._moving(widgets.SearchStepper(search(0)).step)

    def physics(self) -> Times:
        tasks = list(physics.tasks().values())[: self._size]
        yield self._python(lambda _: [physics.verify(own.id, "target-1", own.reference("source")) for own in tasks])
        yield self._command("validate", *(own.id for own in tasks))
        shop = widgets.Workshop()
        yield "widget", call_ms(shop.run, self._repeats)

    def adapt(self) -> Times:
        def search(seed: int) -> adapt.Results:
            return adapt.adapt("search", "bridge", "target-4", out=self._new(), attempts=20 * self._size, seed=seed)

        yield self._python(search)
        yield self._command("adapt", "--task", "bridge", "--environment", "target-4", "--attempts", 20 * self._size)
        yield self._moving(widgets.RunBrowser(search(0)).attempt)
        yield self._command("run", "13_adapt_a_design", "-p", "attempts", 20 * self._size)

    def judged_physics(self) -> Times:
        settings = judged.Evolution(rounds=30 * self._size)
        yield self._python(lambda seed: judged.evolve(settings, seed=seed))
        yield self._moving(widgets.JudgedPhysics(settings).controls["seed"])

    def sweep(self) -> Times:
        settings = [{"x": x} for x in range(1000 * self._size)]
        yield self._python(lambda _: sweep.run(dict, settings, out=self._new(), progress=False))

    def _new(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder), "own")

    def _python(self, job: Callable[[int], object]) -> tuple[str, list[float]]:
        return "Python", call_ms(job, self._repeats)

    def _command(self, *words: object) -> tuple[str, list[float]]:
        return "notebook" if words[0] == "run" else "command", command_ms(*map(str, words), repeats=1)[0]

    def _moving(self, slider: Any) -> tuple[str, list[float]]:
        def move(_: int) -> None:
            slider.value = slider.min if slider.value + slider.step > slider.max else slider.value + slider.step

        return "widget", call_ms(move, self._repeats)


FEATURES = tuple(name for name in vars(Workloads) if not name.startswith("_"))
