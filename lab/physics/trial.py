"""One design in one environment, from its text to its verdict. This runs in a worker, which Box2D may crash."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lab.checks import printable
from lab.physics.kit import SLACK, Kit, Margin
from lab.physics.run import Run
from lab.physics.sandbox import Broken, Program, program
from lab.physics.task import Task
from lab.physics.verdict import BROKEN, Frame, Rollout, Verdict
from lab.physics.world import Strain, World

MOST_LINES, MOST_SHOWN = 4, 600  # of like events, and of printed characters, in the feedback


def trial(kind: type[Task], environment: str, code: str, record: bool = False, nudge: float = 0.0) -> Rollout:
    """Build and run a design. `nudge` lengthens the step by a share, to see whether a verdict hangs on rounding."""
    task = kind(environment, nudge)
    kit, world = Kit(task), task.world
    frames: list[Frame] = []

    def watch() -> None:
        if record:
            frames.append(frame_of(world))

    with program() as design:
        try:
            controlled = design.start(code, {name: getattr(kit, name) for name in task.kit})
            watch()
            margins = list(kit.margins())
            if not (verdict := _refusal(margins)):
                run = Run(task, kit)
                while not run.over:
                    if controlled:
                        _steer(run, design)
                    run.tick(watch if record else None)
                watch()
                verdict = judged(run, [*kit.notes[:MOST_LINES], *_idle(run, controlled)], margins)
        except Broken as error:
            verdict = Verdict(BROKEN, "broken", f"{error}.", line=error.line)
        except FloatingPointError:
            verdict = Verdict(BROKEN, "broken", f"The simulation broke down at {world.seconds:.1f} s.", diverged=True)
        printed = "\n".join(map(printable, design.printed[-MOST_SHOWN:].splitlines()))
    feedback = f"{verdict.feedback}\nThe design printed:\n{printed}" if printed else verdict.feedback
    verdict = replace(verdict, feedback=feedback, steps=world.steps, physics_seconds=world.physics_seconds)
    return Rollout(
        f"{task.id}, {environment}", verdict, task.view, task.zone, task.strength, world.shapes * record, frames
    )


def _steer(run: Run, design: Program) -> None:
    commands = design.control(run.sensors())
    try:
        if not isinstance(commands, dict | None):
            raise ValueError("it must return a dict of commands")
        run.command(commands or {})
    except ValueError as error:
        raise Broken(f"In control at {run.task.world.seconds:.1f} s: {error}") from None


def _idle(run: Run, controlled: bool) -> Iterator[str]:
    if controlled and not run.commanded:
        yield "`control` never returned a command."
    if run.task.controls and not controlled:
        yield "The design does not define `control`."


def _refusal(margins: list[Margin]) -> Verdict | None:
    past = [margin for margin in margins if margin.used > margin.most + 1e-6]
    if not past:
        return None
    excess = sum((used - most) / (most or 1) for _, used, most, _ in past)
    lines = [
        f"A hard limit is broken: {name} {used:.4g}{unit}, above {most:g}{unit}." for name, used, most, unit in past
    ]
    return Verdict(round(-10 - 40 * excess / (1 + excess), 2), "limit", "\n".join(lines))


def judged(run: Run, notes: Sequence[str] = (), margins: Sequence[Margin] = ()) -> Verdict:
    """Return the verdict on a run that is over."""
    standing, passed, world = run.standing, run.passed, run.task.world
    event = "Passed" if passed else "Failed" if standing.failed else "Time ran out"
    lines = [f"{event} at {world.seconds:.1f} s: {standing.text}.", *notes, *_loads(world)]
    if used := [
        f"{name} {used:.4g} of {most:g}{unit}" for name, used, most, unit in margins if SLACK < most < math.inf
    ]:
        lines.append(f"Limits: {', '.join(used)}.")
    return Verdict(run.score, "passed" if passed else "failed", "\n".join(lines), joints_broken=len(world.breaks))


def _loads(world: World) -> Iterator[str]:
    def told(strain: Strain) -> str:
        return f"{strain.load:.0f} N at ({strain.at[0]:z.2f}, {strain.at[1]:z.2f}), at {strain.seconds:.1f} s"

    yield from (f"A joint broke under {told(strain)}." for strain in world.breaks[:MOST_LINES])
    if len(world.breaks) > MOST_LINES:
        yield f"{len(world.breaks) - MOST_LINES} more broke after these."
    if world.links and not world.breaks:
        yield f"The highest load on a joint was {told(world.peak)}."


def frame_of(world: World) -> Frame:
    """Return this moment, to draw."""
    poses = [(*body.position.tuple, body.angle) for body in world.bodies]
    joints = [(link.joint.anchorA.tuple, link.joint.anchorB.tuple, link.load) for link in world.links if link.joint]
    return Frame(world.seconds, poses, joints, [strain.at for strain in world.breaks])
