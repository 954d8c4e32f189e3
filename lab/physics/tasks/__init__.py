"""The tasks by their ids. Every module here is loaded, so adding a task is adding a file."""

from importlib import import_module
from pkgutil import iter_modules

from lab.checks import check_choice
from lab.physics.task import DOMAINS, Task

_tasks: dict[str, type[Task]] = {}


def register(task: type[Task]) -> type[Task]:
    """Make a task known by its id. As a decorator it goes above the class; a second one replaces the first."""
    check_choice("domain", getattr(task, "domain", None), DOMAINS)
    if not isinstance(getattr(task, "id", None), str):
        raise ValueError(f"{task.__name__} needs an id, which is text")
    _tasks[task.id] = task
    return task


def tasks() -> dict[str, type[Task]]:
    """Return every task by its id, domain by domain."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return dict(sorted(_tasks.items(), key=lambda pair: (DOMAINS.index(pair[1].domain), pair[0])))


def find(task: str | type[Task]) -> type[Task]:
    """Return a task, given it or its id."""
    if isinstance(task, type) and issubclass(task, Task):
        return task
    if not (isinstance(task, str) and task in _tasks):
        check_choice("task", task, tasks())
    return _tasks[task]
