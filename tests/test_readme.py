import json
import re
from pathlib import Path

from lexitag.cli.main import _GROUPS, application

ROOT = Path(__file__).parents[1]


def test_the_readme_gives_the_scores_that_make_baselines_checks():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    baselines = json.loads((ROOT / "tests/baselines/scores.json").read_text())
    assert [each for each in baselines if str(each["f1"]) not in readme.split()] == []


def test_every_link_in_the_manual_leads_to_a_page_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            target = page.parent / name if name else page
            text = target.read_text(encoding="utf-8") if target.exists() and anchor else ""
            headings = [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall(r"(?m)^#+ (.*)", text)
            ]
            if not target.exists() or (anchor and anchor not in headings):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_help_lists_every_command_once_and_run_first(cli):
    commands = sorted(each.name for each in application().registered_commands)
    assert sorted(name for names in _GROUPS.values() for name in names) == commands
    assert re.search(r"Every day:\n  run ", cli("--help").out)
