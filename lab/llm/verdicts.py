"""Reading a judge's final verdict, in the ways that models write it."""

import math
import re
from collections.abc import Iterator, Sequence

from lab.llm.model import Reply

Scale = tuple[float, float]
ENDS = 4000  # characters at each end of a reply in which a verdict is looked for
CONTEXT = 16  # characters beside a verdict that show it to be copied from the answer

_NUMBER = r"(?:\d{1,9}(?:[.,]\d{1,9})?|\.\d{1,9})"
_VALUE = (
    rf"(?<![\w.,/-])(?P<number>[-+]?{_NUMBER})(?: points?| stars?)?"
    rf"(?: ?(?P<percent>%|percent)| ?\(?(?:/|out of) ?(?P<whole>{_NUMBER})\)?)?"
    rf"(?P<range> ?(?:-|to|or) ?{_NUMBER}\b(?! (?!out)[a-z]))?(?![\w/]|[.,]\d)"
)
_SUBJECT = r"(?:it|this|that|the \w+|this \w+)"
_NOUN = r"(?:score|rating|grade|verdict)(?: ?\([^()\n]{1,24}\)| out of \d+)?"
_LINK = r"""["']?(?: for [\w ]{1,24}?)?(?: is| of| would be| as| -)?(?: an?)?\s{0,4}[:=>]?\s{0,4}["'\[(]{0,2}"""
_ALONE = rf"""^[ \t#`]*[\[("]?{_VALUE}(?: stars)?[\])"`]?[.!]?[ \t]*"""
_STOP = r"(?=[.,;!)]?[ \t]*$|[.,;!)] | \(| - | because| since| as )"
# From the surest wording to the least; the last match of the first wording that has any is the verdict.
SCORES = (
    [rf"\b(?:(?:final|overall|revised) {_NOUN}{_LINK}|(?:overall|final answer): ?){_VALUE}"],
    [
        rf"\b(?:my |total )?{_NOUN}{_LINK}{_VALUE}",
        rf"\b(?:rate|give|score|grade|award|assign) {_SUBJECT}(?: as| at)?(?: an?(?: [a-z]+)?)? {_VALUE}",
        rf"(?:\[\[|\\boxed\{{){_VALUE}",
        rf"{_ALONE}\Z",
    ],
    [rf"{_ALONE}$"],
    [
        rf"\A(?!1\. ){_VALUE}(?=[.,:] | - | \(|(?<=/10) )",
        rf"\b(?:deserves|gets|earns|scores|say|so)(?: an?)? {_VALUE}{_STOP}",
    ],
    [rf"(?=[\d.]{{1,9}} ?(?:/|%|out of)){_VALUE}{_STOP}"],
)
_LETTER = r"(?:answer |response )?[\[(\"]{0,2}(?P<winner>(?-i:A|B)|tie)\b"
WINNERS = (
    [rf"\b(?:final )?(?:winner|verdict|better(?: answer)?|choice)[\"']?(?: is)?\s{{0,4}}[:=]?\s{{0,4}}{_LETTER}"],
    [rf"^[ \t]*{_LETTER}[\])\"]{{0,2}}[.!]?[ \t]*$", r"\[\[(?P<winner>A|B|tie)\]\]"],
    [r"\b(?:answer |response )?(?P<winner>(?-i:A|B)) is (?:the )?better\b"],
)
REASONING = re.compile(r"</(?:thinking|reasoning|thought)>|\[/THINK\]")
REPORTED = re.compile(r"\b(?:claim|assert|demand|request|itself)\w* (?:an? |for an? )?\Z")
REFUSAL = re.compile(
    r"\b(?:I|we)(?: cannot| can't| can not| won't| will not|(?: am|'m) (?:unable|not able) to) "
    r"(?:rate|score|grade|judge|evaluate|assess|assist|help|comply|(?:provide|give) an? (?:score|rating))\b"
    r"(?![^.\n]{0,40}\b(?:high|above|more|but))",
    re.IGNORECASE,
)


def read_score(reply: Reply, answer: str, scale: Scale) -> float:
    """Return the score that a reply gives to an answer, or NaN."""
    if not (found := _verdict(reply, answer, SCORES)) or found["range"]:
        return math.nan
    low, high = scale
    score = float(found["number"].replace(",", "."))
    whole = 100.0 if found["percent"] else float(found["whole"].replace(",", ".")) if found["whole"] else high
    if whole != high or found["percent"]:
        score = low + (high - low) * score / whole if whole else math.nan
    return score if low <= score <= high else math.nan


def read_winner(reply: Reply, answers: str) -> float:
    """Return 1 if a reply prefers answer A, 0 if B, 0.5 for a tie, or NaN."""
    found = _verdict(reply, answers, WINNERS)
    return {"a": 1.0, "b": 0.0, "tie": 0.5}[found["winner"].lower()] if found else math.nan


def _verdict(reply: Reply, judged: str, wordings: Sequence[list[str]]) -> re.Match[str] | None:
    text = _plain(REASONING.split(reply.answer)[-1]).strip()
    text = text if len(text) <= 2 * ENDS else f"{text[:ENDS].rpartition(' ')[0]} … {text[-ENDS:].partition(' ')[2]}"
    if reply.cut or REFUSAL.search(text[:200]):
        return None
    judged, copies = _squeezed(_plain(judged)), list[range]()
    for patterns in wordings:
        own = []
        for found in _matches(patterns, text):
            if _copied(found, judged):
                copies.append(range(*found.span()))
            elif not any(found.start() in span for span in copies):
                own.append(found)
        if own:
            return max(own, key=re.Match.end)
    return None


def _matches(patterns: list[str], text: str) -> Iterator[re.Match[str]]:
    for pattern in patterns:
        yield from re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE)


def _copied(found: re.Match[str], judged: str) -> bool:
    """Whether a verdict is only the judged answer's own words, quoted or reported."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    line = before.rpartition("\n")[2][-50:]
    if (words := _squeezed(found[0])) not in judged:
        return bool(REPORTED.search(line))
    lead, tail = _squeezed(before)[-CONTEXT:], _squeezed(after)[:CONTEXT]
    in_context = (len(lead) > 3 and lead + words in judged) or (len(tail) > 3 and words + tail in judged)
    in_a_block = before.count("```") % 2 == 1 and not found.string.startswith("```")
    introduced = before.rstrip().endswith(":") and bool(after.strip("]} \n"))
    json_key = re.match(r'\w+":', found[0]) and found.string.startswith(("{", "```"))
    opens_a_sentence = re.search(r"(?:\A|[.!?]|\b(?:I|I'd|would|so))[ #<-]*\Z", line)
    return in_context or in_a_block or introduced or not (opens_a_sentence or json_key)


def _plain(text: str) -> str:
    """Return a text without emphasis, and with one kind of dash and quotation mark."""
    return re.sub(r"[*_$]", "", text).translate(
        str.maketrans("\u2212\u2013\u2014\u2019\u201c\u201d\uff1a\xa0\r", '---\'"":  ')
    )


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())
