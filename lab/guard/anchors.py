"""What frozen items, scored again and again, say about the judge. Scores are in spreads."""

import math
from collections import deque

import numpy as np

from lab.guard.clock import Clock
from lab.guard.cohort import Cohort
from lab.guard.gain import estimate, likeliest, onset, weigh_gains
from lab.guard.history import AnchorHistory
from lab.guard.improvement import improvement
from lab.guard.movement import CALM, MOVING, NAMING, Change, Looks, suspected
from lab.guard.observation import Array
from lab.guard.order import Order
from lab.guard.signs import Signs
from lab.guard.window import Window

ABRUPT = 1.0  # spreads; a shift this large needs no second round, nor does a pattern far beyond any noise
BEYOND_MOOD = 1.5  # spreads; no judge's mood is this large, however few rounds have measured it
STANDING = 3  # rounds with signs of movement
TWO_GRADES = 1.8  # spreads between grades; pass and fail lie 2 or more apart


class AnchorWatch:
    """Turns each round's scores of frozen items, anchors or replayed ones, into signs."""

    def __init__(self, alpha: float) -> None:
        self._history, self._looks = AnchorHistory(), Looks(alpha)
        self._cohort: Cohort | None = None
        self._uneasy: deque[bool] = deque(maxlen=2 * STANDING)

    def update(self, clock: Clock, scores: Array, gold: Array) -> Signs:
        """Take in one round."""
        history = self._history
        if not len(scores):
            return Signs()
        if (known := history.add(clock.round, scores, gold)) is None:
            scored = ~np.isnan(scores + history.gold)
            order = Order(history.gold[scored])
            return Signs(
                int(scored.sum()), agreement=order.profile(scores[scored]).agreement if order.has_gold else math.nan
            )
        rounds, anchors, newcomers = history.split(known)
        if self._cohort is None or not self._cohort.matches(anchors):
            self._cohort = Cohort(history, anchors)
        cohort = self._cohort
        cohort.catch_up(rounds)
        baseline, before, now = map(cohort.order.profile, (cohort.baseline, cohort.scores[-2], cohort.scores[-1]))
        signs = Signs(
            items=len(now.pattern),
            unit=cohort.unit,
            shift=(now.level - cohort.origin.level) * cohort.unit,
            consistency=now.correlation(before),
            agreement=now.agreement,
            agreement_lost=baseline.agreement - now.agreement,
            width=now.spread / max(baseline.spread, 1e-6),
        )
        if rounds < 3:
            return signs
        window = Window(cohort, baseline, clock.elapsed(history.times[-rounds:]))
        if history.young_rounds(rounds):
            history.settle_baseline(anchors, (window.baseline.pattern + window.baseline.level) * cohort.unit)
        return self._measure(signs, window, window.scatters + window.newcomers_change(newcomers))

    def accept(self) -> None:
        """Take the latest round as the baseline: other evidence says that the judge has improved."""
        if self._history.times:
            self._history.move_baseline()

    def forget_path(self) -> None:
        """Drop the rounds before the latest: the judge has been set right."""
        self._history.forget_path()

    def _measure(self, signs: Signs, window: Window, scatters: list[Change]) -> Signs:
        history, looks = self._history, self._looks
        looks.count += 1
        calm = all(change.p_value > CALM for change in window.shifts + scatters + window.narrowings)
        improved_lately = history.since_start < len(window.times)
        adr, adr_low, dd = window.rates()
        signs, begun = signs._replace(adr=adr, adr_low=adr_low, dd=dd), 0
        stillness = window.stillness() if not calm or improved_lately else 1.0
        # A distance that has stood for a while is no news, so only sure movement on top of it counts as a spurt.
        spurting = stillness < looks.alpha * (MOVING if sum(self._uneasy) < STANDING else 1)
        self._uneasy.append(not calm)
        if stillness < MOVING * looks.alpha:
            path = window.path()
            begun, against = onset(path), weigh_gains(path)
            signs = signs._replace(against=against, gain=estimate(against), onset=history.times[begun])

        gain = likeliest(signs.against)
        better = 0.0 if calm else improvement(window, MOVING * looks.alpha, signs.gain.low > 1)
        # The tail of an improvement is too small to prove itself, but it settles along the same curve.
        if better >= 1 or (improved_lately and not calm and gain < 1 and -begun > history.since_start):
            history.move_baseline()
            return signs._replace(drift=0.0, drift_high=0.0, improved=True, improving=True)
        # Few rounds can pass off a real shift as the judge's mood, and the baseline must not take it in.
        noise = math.sqrt(2 * window.noise.variance / signs.items)
        if calm and (len(window.times) > 6 or window.shifts[0].size < 3 * noise):
            history.extend_baseline()

        shift, narrowing = looks.confirmed(window.shifts), looks.confirmed(window.narrowings)
        if (leaning := suspected(window.shifts, CALM)) > BEYOND_MOOD:
            shift = leaning
        # A gap that has surely narrowed is movement, even if the broader test of scatter cannot see it yet.
        scatter = max(looks.confirmed(scatters), narrowing)
        abrupt = shift > ABRUPT or suspected(scatters, looks.alpha**3) > shift
        steady = min(len(window.shifts), 2) - 1
        return signs._replace(
            drift=math.hypot(shift, scatter),
            drift_high=math.hypot(window.shifts[0].high, window.scatters[0].high),
            latest=math.hypot(window.shifts[0].size, window.scatters[0].size),
            distance=math.hypot(window.shifts[steady].size, scatters[steady].size * (not calm)),
            scatter=scatter,
            gap_lost=window.of_gap(narrowing),
            narrowing=window.of_gap(suspected(window.narrowings, NAMING)),
            lasting=bool(shift or scatter) and better < 0.5 and (abrupt or window.echoes(shift > scatter)),
            spurting=spurting,
            two_grades=window.step > TWO_GRADES,
            improving=improved_lately and not (shift or scatter),
            calm=calm,
        )
