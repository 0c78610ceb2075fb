"""Runs the manual's `sh` blocks, and follows its links."""

import os
import re

import pytest

from harness import BUILD, CLSCOPE, SOURCE, driver, run

pytestmark = pytest.mark.uninstrumented

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")])


def name_of(page):
    return str(page.relative_to(SOURCE))


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=name_of)
def test_commands_succeed(page, tmp_path):
    links = {"build": BUILD, "examples": SOURCE / "examples", "app": BUILD / "examples/demo"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    environment = {**driver("builtin"), "PATH": f"{CLSCOPE.parent}:{os.environ['PATH']}"}
    run("bash", "-exo", "pipefail", "-c", commands(page), cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (SOURCE / "README.md").read_text()
    assert [page.name for page in SOURCE.glob("docs/*.md") if f"({name_of(page)})" not in readme] == []
