"""The manual's examples that are not run, such as those for a 7B model, still call what the package offers."""

import ast
import inspect
import json
import re

import pytest
from conftest import ROOT

import emotional_resonance as er

# The architecture page names a function that its reader is about to add.
MANUAL = [page for page in sorted((ROOT / "nbs/manual").glob("*.*")) if page.stem != "architecture"]
PAGES = [ROOT / "nbs/index.ipynb", *MANUAL]


def prose_of(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".md":
        return text
    return "\n\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown")


def calls_in(page):
    prose = prose_of(page)
    snippets = re.findall(r"```python\n(.*?)```", prose, re.DOTALL) + re.findall(r"(?<!`)`(er\.[^`]+)`", prose)
    for snippet in snippets:
        for node in ast.walk(ast.parse(snippet.replace("…", "..."))):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "er":
                assert hasattr(er, node.attr), f"{page.name} names er.{node.attr}"
            if isinstance(node, ast.Call) and re.fullmatch(r"er\.\w+", ast.unparse(node.func)):
                yield node


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_call_fits_its_function(page):
    for call in calls_in(page):
        keywords = {each.arg: None for each in call.keywords if each.arg}
        inspect.signature(getattr(er, call.func.attr)).bind_partial(*call.args, **keywords)


def test_there_are_calls_to_check():
    assert sum(len(list(calls_in(page))) for page in PAGES) > 50


def test_the_bibtex_entry_is_the_citation_files():
    cited = dict(re.findall(r"^(\w+): (.+)$", (ROOT / "CITATION.cff").read_text(encoding="utf-8"), re.MULTILINE))
    entry = dict(re.findall(r"(\w+) += \{(.+)\}", prose_of(ROOT / "nbs/manual/publishing.ipynb")))
    assert [entry[key] for key in ("title", "version", "license")] == [
        cited[key] for key in ("title", "version", "license")
    ]
