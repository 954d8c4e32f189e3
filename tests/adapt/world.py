"""A task whose score a design names, so that a script decides how a run goes."""

import re
from itertools import count

from lab.adapt import adapt
from lab.physics import Verdict


def design(score, mark="design"):
    return f"```python\nscore = {score}\n# {mark} of a length that is taken for a whole design by the loop\n```"


def dictated(task, environment, code):
    named = re.match(r"score = (\S+)", code)
    score = float(named[1]) if named else 100.0 if environment == "source" else 10.0
    return Verdict(
        score, "passed" if score == 100 else "failed", f"It got {score:g} in {environment}: {code[-90:][:20]}"
    )


class Script:
    """Gives designs of these scores in turn, and to other requests what `other` says."""

    __name__ = "script"

    def __init__(self, scores, other=lambda prompt, number: f"note {number}"):
        self.scores, self.other, self.numbers = iter(scores), other, count(1)

    def __call__(self, prompt):
        if "Give the whole design" in prompt or "give the whole design" in prompt:
            return design(next(self.scores))
        return self.other(prompt, next(self.numbers))


def played(out, method, model, attempts, **options):
    (record,) = adapt(method, "bridge", "target-1", out=out, model=model, runs=1, attempts=attempts, **options).records
    return record


def shown(prompt):
    """Return the scores of the designs in a prompt, in order."""
    return [float(score) for score in re.findall(r"^Score (\S+)\. ", prompt, re.MULTILINE)]


def prompts(record, purpose="design"):
    return [call.prompt for call in record.calls if call.purpose == purpose]
