"""Runs the Python in the manual's pages, each page's blocks as one program."""

import json
import re
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (CHECKOUT / page).read_text(), re.M | re.S)


def run(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    return names


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_tutorial_prints_what_it_says_and_throws_the_ragdoll(capsys):
    names = run("docs/tutorial.md")
    assert capsys.readouterr().out == "".join(blocks("docs/tutorial.md", "text"))
    assert names["thrown"] > 3 and names["worst_gap"] < 0.001
    assert subprocess.run(["taut", "replay", "wreck.rec"]).returncode == 0


def test_the_readme(capsys):
    run("README.md")
    assert float(capsys.readouterr().out) == pytest.approx(10 - 9.81 / 2, abs=0.03)


def test_the_example_of_a_test(taut_world):
    [test] = [value for name, value in run("docs/clients.md").items() if name.startswith("test_")]
    test(taut_world)


def test_the_example_of_a_scene_file():
    Path("scene.json").write_text(blocks("docs/scenes.md", "jsonc")[0])
    assert json.loads(subprocess.check_output(["taut", "check", "scene.json", "--json"]))["bodies"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted(CHECKOUT.glob("docs/*.md"))
    broken = []
    for page in [CHECKOUT / "README.md", *pages]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme] == []
