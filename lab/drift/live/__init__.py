"""A live loop: a language model answers a benchmark's tasks, and learns from what a model judge keeps."""

from lab.drift.live.arms import ARMS
from lab.drift.live.benchmark import BENCHMARKS, Benchmark
from lab.drift.live.experiment import Experiment
from lab.drift.live.results import Results
from lab.drift.live.school import School
from lab.drift.live.settings import Live
from lab.drift.live.tasks import Quiz

__all__ = ["ARMS", "BENCHMARKS", "Benchmark", "Experiment", "Live", "Quiz", "Results", "School"]
