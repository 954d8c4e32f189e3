import re
from importlib import import_module
from pathlib import Path

import pytest

from lab.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_and_prints_a_result(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[name], {})
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_reference_has_every_command_and_only_names_that_exist():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`driftlab (\w+)`", page)) == {own.callback.__name__ for own in app.registered_commands}
    modules = re.findall(r"^\| `((?:lab|widgets)[\w.]*)` \| (.*?) \|", page, re.MULTILINE)
    missing = [
        name
        for module, names in modules
        for name in re.findall(r"\w+", names)
        if not hasattr(import_module(module), name)
    ]
    assert len(modules) > 10 and missing == []


def test_the_reference_s_commands_print_what_it_shows(driftlab, tmp_path):
    (session,) = re.findall(
        r"```console\n(.*?)```", (ROOT / "docs" / "reference.md").read_text(encoding="utf-8"), re.DOTALL
    )
    for step in session.split("$ driftlab ")[1:]:
        command, _, shown = step.partition("\n")
        words, _, file = command.partition(" > ")
        printed = driftlab(*words.split()).stdout
        assert printed and printed.startswith(shown.strip().removesuffix("..."))
        if file:
            (tmp_path / file).write_text(printed)


def test_links_lead_to_pages_and_headings():
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if heading else []
            assert not heading or heading in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in titles
            ], heading


def test_ci_runs_the_readme_s_test_command():
    (command,) = re.findall(r".*bin/pytest", PAGES[0].read_text(encoding="utf-8"))
    assert command in (ROOT / ".ci" / "run").read_text()
