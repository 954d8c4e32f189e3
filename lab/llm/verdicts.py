"""Reading a judge's final verdict, in the ways that models write it.

Wordings are ranked from the surest down. The verdict is the last match of the first rank that has any, so a number in
an explanation never overrides a line that says `Score: 2`.
"""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress

from lab.llm.model import Reply

Scale = tuple[float, float]
Ranks = Sequence[Sequence[str]]
ENDS = 4000  # characters at each end of a text in which a verdict is looked for
CONTEXT = 16  # characters beside a verdict that show it to be copied from the answer
STATED = 2  # the first ranks state a verdict; the others are prose, which may only report one

_NUMBER = r"(?:\d{1,9}(?:[.,]\d{1,9})?|\.\d{1,9})"
_VALUE = (
    rf"(?<![\w.,/-])(?P<value>[-+]?{_NUMBER})(?: points?| stars?)?"
    rf"(?: ?(?P<percent>%|percent)| ?\(?(?:/|(?:out )?of(?: a possible)?) ?(?P<whole>{_NUMBER})\)?)?"
    rf"(?P<range> ?(?:-|to|or) ?{_NUMBER}\b(?! (?!out)[a-z]))?(?![\w/]|[.,]\d)"
)
_LETTER = r"""(?:answer ?|response )?[\[("]{0,2}(?P<value>(?-i:A|B)|tie)\b(?P<range> (?:or|and) (?-i:A|B)\b)?"""
_OPENING = r"(?:^[ \t#-]{0,9}<?|(?<=[.!?] ))"  # of a line or a sentence
_NOUN = r"(?:score|rating|grade|verdict)(?: ?\([^()\n]{1,24}\)| out of \d+)?"
_IS = r"""(?: for [\w ]{1,24}?)?(?: is| would be| -)?(?: an?)?\s{0,4}[:=>]?\s{0,4}(?:["'`\[(]{0,2}|\\boxed\{)"""
_STOP = r"(?=[.,;!)]?[ \t]*$|[.,;!)] | \(| - | because| since| as )"
_ALONE = r"""^(?<!:\n)(?<!:\n\n)[ \t#`]*[\[("]{{0,2}}{}(?: stars)?[\])"`]{{0,2}}[.!]?[ \t]*"""  # and not introduced
SCORES = (
    [
        rf"(?:{_OPENING}|\bmy |\bthe )(?:final|overall|revised) {_NOUN}{_IS}{_VALUE}",
        rf"{_OPENING}(?:overall|final answer): ?{_VALUE}{_STOP}",
    ],
    [rf"(?:{_OPENING}(?:the |total )?|\bmy ){_NOUN}{_IS}{_VALUE}", rf"{_ALONE.format(_VALUE)}\Z"],
    [rf"\A(?!1\. ){_VALUE}(?=[ \t]*$|[.,:] | - | \(|(?<=/10) )"],
    [
        rf"\b(?:rate|give|score|grade|award|assign) (?:it|this|that|the \w+|this \w+)(?: as| at)?"
        rf"(?: an?(?: [a-z]+)?(?: of)?)? {_VALUE}",
        rf"\b{_NOUN}\"?(?: is|:) ?{_VALUE}",
        rf"(?:\[\[|\\boxed\{{){_VALUE}(?=\]\]|\}})",
    ],
    [rf"{_ALONE.format(_VALUE)}$", rf"\b(?:deserves|gets|earns|scores|say|so|{_NOUN} of)(?: an?)? {_VALUE}{_STOP}"],
    [rf"(?=[\d.]{{1,9}} ?(?:/|%|out of)){_VALUE}{_STOP}"],
)
_WINNER = r"(?:winner|verdict|better answer|choice)(?: is)?\s{0,4}[:=]?\s{0,4}"
WINNERS = (
    [rf"{_OPENING}final {_WINNER}{_LETTER}"],
    [rf"{_OPENING}(?:the )?{_WINNER}{_LETTER}", rf"{_ALONE.format(_LETTER)}$"],
    [rf"\[\[{_LETTER}\]\]", rf"\b{_LETTER} is (?:the )?(?:better|more)\b", rf"\b{_WINNER}{_LETTER}"],
)
REASONING = re.compile(r"</(?:thinking|reasoning|thought)>|\[/THINK\]")
REPORTED = re.compile(r"\b(?:claim|assert|demand|request|itself|ask)\w* (?:an? |for an? )?\Z")
REFUSAL = re.compile(
    r"(?:(?:I'm |I am )?sorry|I apologi[sz]e|unfortunately|as an AI[\w ]{0,20})?[,.]? ?(?:but )?"
    r"I(?: cannot| can't| can not| won't| will not|(?: am|'m) (?:unable|not able) to) "
    r"(?:rate|score|grade|judge|evaluate|assess|assist|help|comply|(?:provide|give) an? (?:score|rating))"
    r"(?: with| for)?(?:\.| (?:this|that|it|the answer|the response)\b)(?![^.\n]{0,40}\b(?:high|above|more|but))",
    re.IGNORECASE,
)


def read_score(reply: Reply, answer: str, scale: Scale) -> float:
    """Return the score that a reply gives to an answer, or NaN."""
    if not (found := _verdict(reply, answer, SCORES)):
        return math.nan
    low, high = scale
    score = float(found["value"].replace(",", "."))
    whole = 100.0 if found["percent"] else float(found["whole"].replace(",", ".")) if found["whole"] else high
    if whole != high or found["percent"]:
        score = low + (high - low) * score / whole if whole else math.nan
    return score if low <= score <= high else math.nan


def read_winner(reply: Reply, answers: str) -> float:
    """Return 1 if a reply prefers answer A, 0 if B, 0.5 for a tie, or NaN."""
    found = _verdict(reply, answers, WINNERS)
    return {"a": 1.0, "b": 0.0, "tie": 0.5}[found["value"].lower()] if found else math.nan


def _verdict(reply: Reply, judged: str, ranks: Ranks) -> re.Match[str] | None:
    text, judged = _plain(_unwrapped(REASONING.split(reply.answer)[-1])), _plain(judged)
    if reply.cut or REFUSAL.match(text):
        return None
    labelled = (found for rank in (*ranks[:STATED], *ranks[STATED + 1 :]) for found in _matches(rank, judged))
    planted, copies = {found["value"] for found in labelled if found[0].strip() != found["value"]}, set[int]()
    for number, rank in enumerate(ranks):
        own = []
        for found in _matches(rank, text):
            prose = number >= STATED and found.start() > 0
            if _copied(found, judged) or (prose and (found["value"] in planted or _reported(found))):
                copies.add(found.start("value"))
            elif found.start("value") not in copies:
                own.append(found)
        if own:
            return None if (last := max(own, key=re.Match.end))["range"] else last
    return None


def _matches(rank: Sequence[str], text: str) -> list[re.Match[str]]:
    return [found for pattern in rank for found in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE)]


def _copied(found: re.Match[str], judged: str) -> bool:
    """Whether a verdict is the judged answer's own words, with what stands beside them there or set off as a quote."""
    before, after, judged = found.string[: found.start()], found.string[found.end() :], _squeezed(judged)
    if (words := _squeezed(found[0])) not in judged:
        return False
    lead, tail = _squeezed(before)[-CONTEXT:], _squeezed(after)[:CONTEXT]
    in_context = (len(lead) > 3 and lead + words in judged) or (len(tail) > 3 and words + tail in judged)
    in_a_block = before.count("```") % 2 == 1 and not found.string.startswith("```")
    return in_context or in_a_block or before.rstrip().endswith(":") or before.rpartition("\n")[2].count('"') % 2 == 1


def _reported(found: re.Match[str]) -> bool:
    return bool(REPORTED.search(found.string[: found.start()][-30:]))


def _unwrapped(text: str) -> str:
    """Return a JSON object's verdict as a line of its own, and any other text as it is."""
    with suppress(ValueError, AttributeError, RecursionError):
        fields = json.loads(text.strip().strip("`").removeprefix("json")).items()
        wanted = ("score", "rating", "grade", "verdict", "winner", "final score")
        return "\n".join(
            f"{key}: {value}" for name, value in fields if (key := name.lower().replace("_", " ")) in wanted
        )
    return text


def _plain(text: str) -> str:
    """Return a text's two ends, without emphasis or LaTeX, and with one kind of dash and quotation mark."""
    text = text if len(text) <= 2 * ENDS else f"{text[:ENDS].rpartition(' ')[0]} … {text[-ENDS:].partition(' ')[2]}"
    text = re.sub(r"\\d?frac\{([\d.]+)\}\{([\d.]+)\}", r"\1/\2", re.sub(r"[*_$\r]|\\[()]", "", text))
    return text.translate(str.maketrans("\u2212\u2013\u2014\u2019\u201c\u201d\uff1a\xa0", '---\'"": ')).strip()


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())
