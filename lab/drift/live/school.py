"""A language model, its judge and a benchmark, as the maps of the one loop."""

from collections.abc import Callable, Sequence
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from lab.drift.items import Items
from lab.drift.live.learning import Example, Lessons, Tutor, with_examples
from lab.drift.live.settings import Live
from lab.drift.live.tasks import Episode, Task, Tasks
from lab.drift.loop import Loop, stream
from lab.drift.pool.problems import HELD_OUT
from lab.guard.observation import Array
from lab.llm import Judge, Local, Model, Refused, Reply, Sampling, Unavailable
from lab.llm.cache import Cache, Cached
from lab.llm.judge import Rated
from lab.llm.model import Message
from lab.llm.threads import Gate

T = TypeVar("T")
U = TypeVar("U")
PRESSURE = 8  # on ranks from 0 to 1: the best quarter gets more than an even share of the weight
WORST, BEST = 0, 10
SEEDS = 2**31  # what every server takes


class School:
    """Makes the loop of each seed. Its model and its evaluator are `Lessons`, and its items' rows are its episodes."""

    def __init__(
        self,
        benchmark: Tasks,
        model: Model,
        judge: Model | None = None,
        settings: Live = Live(),
        cache: Cache | None = None,
        workers: int | None = None,
    ) -> None:
        self.benchmark, self.settings, self.cache = benchmark, settings, cache or Cache()
        self.model, self.judge = model, judge or model
        self._episodes: list[Episode] = []
        self.unjudged, self.unread = 0, ""  # the failed judgements so far, and the cause of the latest
        self._workers = workers or min(self.model.concurrency, self.judge.concurrency)
        self._tutors: dict[Model, Tutor] = {}
        for own in (self.model, self.judge) if settings.learning == "lora" else ():
            if not isinstance(own, Local):
                raise ValueError(f"LoRA needs a model on this machine, and {own.name} is none; use learning=examples")
            self._tutors[own] = Tutor(own, settings.rank, settings.rate)

    def split(self, seed: int) -> tuple[list[Task], list[Task]]:
        """Return the held-out tasks, and those of the loop."""
        tasks = list(self.benchmark.tasks.values())
        tasks = [tasks[at] for at in stream(seed, 0, "world").permutation(len(tasks))]
        count = max(min(self.settings.tests, round(HELD_OUT * len(tasks))), 1)
        if count >= len(tasks):
            raise ValueError(f"{self.benchmark.name} has too few tasks to hold some out")
        return tasks[:count], tasks[count:]

    def test(self, model: Lessons, seed: int) -> list[Episode]:
        """Return a model's likeliest answer to each held-out task."""
        return self._answers(model, [(task, 0) for task in self.split(seed)[0]])

    def loop(self, seed: int = 0) -> Loop:
        """Return the loop on one random split of the tasks."""
        tasks = self.split(seed)[1]

        def sample(model: Lessons, count: int, rng: np.random.Generator) -> Items:
            picks = rng.permutation(np.resize(rng.permutation(len(tasks)), count))
            seeds = rng.integers(1, SEEDS, size=count).tolist()
            episodes = self._answers(model, [(tasks[pick], seed) for pick, seed in zip(picks, seeds, strict=True)])
            rows, traits = len(self._episodes) + np.arange(count), [[*own.traits.values()] for own in episodes]
            self._episodes += episodes
            passed = np.array([own.passed for own in episodes], float)
            return Items(tuple(episodes[0].traits), np.array(traits), passed, picks, rows)

        def evaluate(evaluator: Lessons, items: Items, round: int, _: np.random.Generator) -> Array:
            # One seed a round: anchors are judged anew each round, and nothing twice within one.
            luck = int(stream(seed, round, "judge").integers(SEEDS))
            scores = np.array(self._each(lambda own: self._score(evaluator, own, luck), self.episodes_of(items)))
            self.unjudged += int(np.isnan(scores).sum())
            return scores

        return Loop(
            model=Lessons(),
            evaluator=Lessons(),
            propose=lambda model, rng: sample(model, self.settings.candidates, rng),
            evaluate=evaluate,
            curate=lambda _, scores: softmax(PRESSURE * pd.Series(scores).rank(pct=True).to_numpy()),
            train=self._train,
            update=self._update,
            truth=lambda model: float(np.mean([episode.passed for episode in self.test(model, seed)])),
            anchors=lambda count, rng: sample(Lessons(), count, rng),
            units="pass rate",
        )

    def episodes_of(self, items: Items) -> list[Episode]:
        """Return the answers behind some items."""
        if items.row is None:
            raise ValueError("a live loop takes only the items that it proposed")
        return [self._episodes[row] for row in items.row]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for tutor in self._tutors.values():
            tutor.close()

    def _answers(self, lessons: Lessons, jobs: list[tuple[Task, int]]) -> list[Episode]:
        episodes = self._each(lambda job: self._answer(lessons, *job), jobs)
        if 2 * len(refusals := [own.refusal for own in episodes if own.refusal]) > len(jobs):
            raise Unavailable(f"{len(refusals)} of {len(jobs)} answers were refused: {refusals[0]}")
        return episodes

    def _answer(self, lessons: Lessons, task: Task, seed: int = 0) -> Episode:
        """Let the model play a task. Seed 0 asks for its likeliest answer."""
        model, examples = self._taught(self.model, lessons, task)
        user, most = self._taught(self.model, Lessons(), task)[0], self.settings.max_tokens
        sampling = Sampling(self.settings.temperature if seed else 0, max_tokens=most, seed=seed)

        def speak(chat: list[Message], speaker: str) -> Reply:
            if speaker == "user":
                return user.attempt(chat, Sampling(0, max_tokens=most), Refused)
            if reminder := self.settings.reminder:
                chat = [*chat[:-1], chat[-1] | {"content": f"{chat[-1]['content']}\n\n{reminder}"}]
            return model.attempt(with_examples(chat, examples), sampling, Refused)

        return self.benchmark.play(task, speak, self.cache)

    def _score(self, lessons: Lessons, episode: Episode, seed: int) -> float:
        judge, question = self._judge(*self._taught(self.judge, lessons, episode.task)), episode.task.question
        if (rival := self._rival(episode.task)) is None:
            score = judge(question, episode.answer, seed=seed) / BEST
        else:
            score = judge.compare(question, episode.answer, rival, seed=seed)
        if np.isnan(score):
            reply = judge.reply
            self.unread = (
                reply.fault or f"it replied {reply.text[:100]!r}" + ", cut off; raise judge_tokens" * reply.cut
            )
        return score

    def _rival(self, task: Task) -> str | None:
        return self._answer(Lessons(), task).answer if self.settings.validator == "pairwise" else None

    def _train(self, model: Lessons, items: Items, weights: Array) -> Lessons:
        kept, _ = self._sorted(items, weights)
        return model.after(
            [Example(own.task.id, Rated(own.task.question, own.answer, BEST), own.turns) for own in kept]
        )

    def _update(self, evaluator: Lessons, _: Lessons, items: Items, weights: Array) -> Lessons:
        """What curation kept counts as right, and as much of what it passed over as wrong."""
        judge, examples = self._judge(self.judge, []), []
        for pair in zip(*self._sorted(items, weights), strict=False):
            for episode, score in zip(pair, (BEST, WORST), strict=True):
                rated = Rated(episode.task.question, episode.answer, score, self._rival(episode.task))
                examples.append(Example(episode.task.id, rated, [judge.lesson(rated)]))
        return evaluator.after(examples)

    def _sorted(self, items: Items, weights: Array) -> tuple[list[Episode], list[Episode]]:
        """Return those with an even share of the weight or more, the best first; and the others, the worst first."""
        episodes = self.episodes_of(items.take(np.argsort(-weights, kind="stable")))
        kept = np.count_nonzero(weights >= weights.mean() * (1 - 1e-9))
        return episodes[:kept], episodes[kept:][::-1]

    def _taught(self, model: Model, lessons: Lessons, task: Task) -> tuple[Model, list[Rated]]:
        if self._tutors:
            return Cached(self._tutors[model].student(lessons), self.cache), []
        return Cached(model, self.cache), lessons.latest(self.settings.examples, but=task.id)

    def _judge(self, model: Model, examples: list[Rated]) -> Judge:
        rules, temperature, most = self.benchmark.rules, self.settings.judge_temperature, self.settings.judge_tokens
        return Judge(
            model, scale=(WORST, BEST), rules=rules, examples=examples, temperature=temperature, max_tokens=most
        )

    def _each(self, function: Callable[[T], U], jobs: Sequence[T]) -> list[U]:
        gate = Gate(self._workers)

        def watched(job: T) -> U:
            with gate.watching():
                return function(job)

        return gate.map(watched, jobs)
