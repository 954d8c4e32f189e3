"""One run, as a method sees it: the attempts so far, the prompt, the model and the verifier."""

import random
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from io import BytesIO

from lab import physics
from lab.adapt.diary import Diary
from lab.adapt.prompts import REQUEST, WATCH, Briefing, design_in
from lab.adapt.record import Attempt, Call, Draft
from lab.adapt.settings import SCRATCH, VIDEO, Settings
from lab.llm import Model
from lab.llm.threads import Gate
from lab.physics.task import SOURCE
from lab.physics.tasks import find

RETRIES = 2  # free ones, for a reply without a design


class Run:
    """A method that takes its chance from `random` and its replies from `ask` and `draft` can be resumed."""

    def __init__(self, diary: Diary, settings: Settings, gate: Gate, model: Model | None, vision: Model | None) -> None:
        own = diary.record.settings
        self.task, self.environment, self.settings = own["task"], own["environment"], settings
        self.model, self._vision, self._diary, self._gate = model, vision, diary, gate
        self.seed = settings.seed + 1000 * own["run"]
        self.random = random.Random(self.seed)
        self.attempts: list[Attempt] = []
        self.best: Attempt | None = None  # the earliest among equals
        self.ending = ExitStack()  # what is undone when the run ends

    @property
    def spent(self) -> int:
        """The attempts that have counted against the budget."""
        return self.attempts[-1].number if self.attempts else 0

    @property
    def left(self) -> int:
        """The attempts that remain; none after a pass."""
        return 0 if self.best and self.best.passed else self.settings.attempts - self.spent

    @cached_property
    def briefing(self) -> Briefing:
        """What the model is told about the task."""
        return Briefing(self.task, self.environment, self.settings.mode)

    def prompt(
        self,
        shown: Mapping[str, Attempt | None] | None = None,
        *,
        lead: str = "",
        notes: str = "",
        request: str = REQUEST,
    ) -> str:
        """Return the prompt, with `lead` before the task and `notes` after the history.

        The history is attempt 0 and then `shown`, by title: by default the best and the latest. None is shown twice.
        """
        if shown is None:
            shown = {"The best attempt": self.best, "The latest attempt": next(reversed(self.attempts), None)}
        history = {} if self.settings.mode == SCRATCH else {0: ("The original design", self.attempts[0])}
        for title, attempt in shown.items():
            if attempt:
                history.setdefault(attempt.number, (f"{title} (number {attempt.number})", attempt))
        return self.briefing.prompt(list(history.values()), lead, notes, request)

    def prompt_from(self, parent: Attempt, others: Mapping[str, Attempt | None] | None = None, notes: str = "") -> str:
        """Return a prompt that asks for a revision of one attempt, and shows some others."""
        request = f"Revise {f'attempt {parent.number}' if parent.number else 'the original design'}. {REQUEST}"
        return self.prompt({"The design to revise": parent, **(others or {})}, notes=notes, request=request)

    def ask(self, prompt: str, purpose: str = "other") -> str:
        """Return the model's answer. It costs no attempt."""
        return self._call(self.model, prompt, purpose, self.spent + 1).reply.answer

    def draft(self, prompts: Sequence[str], parents: Sequence[Attempt | None] | None = None) -> list[Draft]:
        """Ask for a design with each prompt, as far as the budget goes. A prompt that gets none is left out."""
        prompts = [prompts] if isinstance(prompts, str) else prompts
        prompts, parents = prompts[: self.left], parents or [None] * len(prompts)
        drafts = self._gate.map(lambda at: self.design(prompts[at], parents[at], offset=at), range(len(prompts)))
        return [draft for draft in drafts if draft]

    def design(
        self, prompt: str, parent: Attempt | None = None, purpose: str = "design", offset: int = 0
    ) -> Draft | None:
        """Ask for one design, and again if the reply has none."""
        for retry in range(RETRIES + 1):
            call = self._call(self.model, prompt, purpose, self.spent + 1 + offset + 100 * retry)
            if code := design_in(call.reply):
                return Draft(code, parent.number if parent else None, call)
        return None

    def practise(self, code: str | None = None) -> Attempt:
        """Verify a design in the source environment, by default the source's own. It costs no attempt."""
        draft = Draft(find(self.task).reference(SOURCE) if code is None else code)
        return self._diary.verified("practice", draft.code, lambda: self._attempt(0, draft, SOURCE))

    def verify(self, draft: Draft, number: int) -> Attempt:
        """Make an attempt. The loop calls this."""
        self._gate.check()
        attempt = self._diary.verified("attempt", draft.code, lambda: self._attempt(number, draft, self.environment))
        self.attempts.append(attempt)
        if not self.best or attempt.score > self.best.score:
            self.best = attempt
        return attempt

    def _call(self, model: Model | None, prompt: str, purpose: str, offset: int, image: bytes | None = None) -> Call:
        if not model:
            raise ValueError("this method asks a language model; give one")
        seed = self.seed + offset

        def make() -> Call:
            with self._gate.turn():
                return Call(purpose, seed, prompt, model.complete(prompt, self.settings.sampling(seed), image))

        return self._diary.call(seed, prompt, make)

    def _attempt(self, number: int, draft: Draft, environment: str) -> Attempt:
        start = time.perf_counter()
        filmed = self._vision and self.settings.mode == VIDEO and environment == self.environment
        rollout = physics.replay(self.task, environment, draft.code) if filmed else None
        verdict = rollout.verdict if rollout else physics.verify(self.task, environment, draft.code)
        seconds, feedback = time.perf_counter() - start, verdict.feedback
        if rollout and verdict.outcome == "failed":
            feedback += self._described(rollout, number)
        parent = draft.parent if draft.parent is not None else self.best.number if self.best and number else None
        facts = verdict.score, verdict.outcome, feedback, verdict.joints_broken, verdict.diverged
        return Attempt(number, draft.code, *facts, seconds, parent, draft.call)

    def _described(self, rollout: physics.Rollout, number: int) -> str:
        from lab.physics import pictures

        pictures.strip(rollout, moments=6, columns=3).save(file := BytesIO(), "png")
        goal = self.briefing.task.partition("\n")[0]
        seen = self._call(self._vision, f"{WATCH} {goal}", "video", number, file.getvalue()).reply.answer
        return f"\nWhat a viewer saw: {seen}" if seen else ""
