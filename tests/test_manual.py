"""Every example in the manual runs as it stands, in order, in an empty folder, and prints what it shows."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
PRINTED_TABLE = re.compile(r"<!-- printed -->\n((?:\|.*\n)+)")


def as_script(page):
    """A block that starts with a file's name is that file; of the commands, simstudy's own are run."""
    steps = []
    for not_run, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if not_run:
            continue
        if named := re.match(r"# (\w+\.(?:py|yaml|csv|R))\n", text):
            text = text[named.end() :]
            steps.append(f"open({named[1]!r}, 'w', encoding='utf-8').write({text!r})")
        elif language == "python":
            steps.append(text)
        elif language != "text":
            commands = [
                shlex.split(line, comments=True) for line in text.splitlines() if line.startswith("simstudy ")
            ]
            steps += [f"assert _main({words[1:]}) == 0, {words}" for words in commands]
    return "\n".join(steps)


def figures(text):
    """Each value in the rows of Markdown tables, with its Monte Carlo SE."""
    rows = "".join(line for line in text.splitlines() if line.startswith("|"))
    return [(float(value), float(mcse)) for value, mcse in re.findall(r"(-?[\d.]+) \(([\d.]+)\)", rows)]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if as_script(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    steps = as_script(page)
    if "Rscript" in steps and not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    script = tmp_path / "examples.py"
    script.write_text(f"from simstudy.cli.main import main as _main\n{steps}", encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    if shown := figures("".join(PRINTED_TABLE.findall(prose(page)))):
        # The last digits may move with the version of a library that an example calls.
        expected = [pytest.approx(figure, abs=figure[1] / 2) for figure in shown]
        assert figures(done.stdout) == expected, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_every_key_is_in_the_table_of_keys():
    keys = yaml.safe_load((ROOT / "conf/config.yaml").read_text(encoding="utf-8")).keys()
    section = prose(ROOT / "docs/configuration.md").split("\n## Keys\n")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)` ", section, re.MULTILINE)) == keys - {"defaults"} | {"backend"}
