"""The package's types, help and structure, as a user's editor and a contributor meet them."""

import ast
import inspect
import json
import pydoc
import re
import shutil
import subprocess
import sys
import types
import typing

import pytest
from conftest import ROOT, strict_json
from frozen_cases import CASES, result_file

import emotional_resonance as er
from emotional_resonance.analysis.catalogue import BUILT_IN_ANALYSES, declaration_of
from emotional_resonance.analysis.declare import RESERVED_OPTION_NAMES
from emotional_resonance.core.docstrings import described_names, docstring_sections
from emotional_resonance.views.reference import public_members

PROGRAM = """
import emotional_resonance as er

readings = er.listen("clips.csv", "openai/whisper-base")
result = er.decode(readings, group_by="speaker", labels=["calm", "sad"], save=False)
chance: float = result.data["chance"] + result.data["nested"]["n"]
er.transfer(readings, "run", detector="ridge").data["cells"][0]["auc"]
er.transfer(*[readings, readings], between="set")
er.ask("clips.csv", model="a/model", options=["a", "b"], window="clip").data["arms"]["audio"]["auc"]
er.evaluate_voice("clips.csv", decider="probe", labels=["sad"]).data["setups"]
er.run_benchmark("table.csv", "a/model", limit=3, dtype="bf16").data["arms"]

er.decod(readings)  # wrong
er.decode(readings, groupby="speaker")  # wrong
er.decode(readings, permutations="many")  # wrong
result.data["chanse"]  # wrong
er.probe(readings).data["layers"]["encoder"]["test"]["acuracy"]  # wrong
er.transfer(readings, betwen="layer")  # wrong
er.evidence("clips.csv", windw="clip")  # wrong
er.evaluate_voice("clips.csv", label=["sad"])  # wrong
er.run_benchmark("table.csv", "a/model", limt=3)  # wrong
"""


def code_of(notebook):
    return [
        "".join(cell["source"]) for cell in json.loads(notebook.read_text())["cells"] if cell["cell_type"] == "code"
    ]


def test_mypy_finds_each_misspelt_name_and_nothing_else(tmp_path):
    declared = code_of(ROOT / "nbs/manual/your_own_analysis.ipynb")[:2]
    program = "\n".join([*declared, PROGRAM, "few_units(readings, units=2)", "few_units(readings, unit=2)  # wrong"])
    (tmp_path / "program.py").write_text(program)
    said = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "program.py"], cwd=ROOT, capture_output=True, text=True
    )
    wrong = {at for at, line in enumerate(program.splitlines(), 1) if line.endswith("# wrong")}
    assert {int(at) for at in re.findall(r"\.py:(\d+): error", said.stdout)} == wrong, said.stdout


def documented_things():
    for name in er.__all__:
        thing = getattr(er, name)
        yield name, thing
        if isinstance(thing, type):
            yield from ((f"{name}.{member}", each) for member, each in public_members(thing).items() if callable(each))


def test_every_public_name_explains_its_arguments_and_what_it_returns():
    gaps = []
    for name, thing in documented_things():
        parts = docstring_sections(thing.__doc__)
        described = described_names(thing.__doc__, "Args") | described_names(thing.__doc__, "Attributes")
        if typing.is_typeddict(thing):
            wanted = thing.__annotations__
        elif isinstance(thing, type) and issubclass(thing, Exception | str):
            wanted = []
        else:
            wanted = inspect.signature(thing).parameters
        gaps += [f"{name}: {each}" for each in wanted if each[0] != "_" and each != "self" and not described.get(each)]
        if not isinstance(thing, type) and inspect.signature(thing).return_annotation and "Returns" not in parts:
            gaps.append(f"{name}: what it returns")
        if not parts["Summary"]:
            gaps.append(f"{name}: a summary")
    assert not gaps


def test_the_package_has_help_and_each_name_has_one_reference_entry():
    shown = pydoc.render_doc(er, renderer=pydoc.plaintext)
    assert "Is the cue there?" in shown and all(f"{name}(" in shown for name in er.__all__ if name.islower())
    cells = [cell for page in (ROOT / "nbs/api").glob("0*.ipynb") for cell in code_of(page)]
    assert sorted(re.findall(r"show_doc\(er\.(\w+)", "".join(cells))) == er.__all__


def findings_of(kind):
    (base,) = declaration_of(kind).result.__orig_bases__
    return typing.get_args(base)[0]


@pytest.mark.parametrize("kind", BUILT_IN_ANALYSES)
def test_each_kind_of_result_documents_its_members(kind):
    members = findings_of(kind).__annotations__.keys() - er.Findings.__annotations__.keys()
    assert members == described_names(declaration_of(kind).result.__doc__, "Attributes").keys()


def misfits(value, kind, where=""):
    """Each place where some JSON is not of a type."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return min((misfits(value, part, where) for part in parts), key=len)
    if typing.is_typeddict(kind) and isinstance(value, dict):
        members = typing.get_type_hints(kind)
        odd = (value.keys() - members.keys()) | (kind.__required_keys__ - value.keys())
        inner = [each for key in value.keys() - odd for each in misfits(value[key], members[key], f"{where}/{key}")]
        return [f"{where}/{key}" for key in odd] + inner
    if origin in (list, dict) and isinstance(value, origin):
        return [
            each for item in (value.values() if origin is dict else value) for each in misfits(item, parts[-1], where)
        ]
    if origin is typing.Literal:
        return [] if value in parts else [where]
    allowed = {float: (int, float, type(None))}.get(kind, kind)  # a number that is not finite is stored as null
    return (
        []
        if kind is typing.Any or (not origin and not typing.is_typeddict(kind) and isinstance(value, allowed))
        else [where]
    )


@pytest.mark.parametrize("case", CASES)
def test_what_is_stored_has_the_type_that_is_declared(case):
    result = strict_json(result_file(case))
    assert not misfits(result, findings_of(result["analysis"]))
    assert misfits(result | {"sentence": 1, "surplus": 1}, findings_of(result["analysis"])) == ["/surplus", "/sentence"]


OTHERS_OWN = {
    "_asdict",
    "_config",
    "_fields",
    "_forward_hooks",
    "_forward_pre_hooks",
    "_global_forward_hooks",
    "_global_forward_pre_hooks",
    "_make",
    "_repr_mimebundle_",
    "_fl",
    "_from_config",
    "_replace",
}  # of anywidget, plotly, pyfluidsynth, transformers and named tuples


def test_no_module_uses_the_underscored_names_of_another():
    reached = []
    for path in (ROOT / "emotional_resonance").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        own |= {
            node.target.id for node in nodes if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
        }
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own |= {
            node.attr for node in attributes if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
        }
        used = {node.attr for node in attributes} - own - OTHERS_OWN
        used |= {each.name for node in nodes if isinstance(node, ast.ImportFrom) for each in node.names}
        reached += [f"{path.name}: {name}" for name in used if re.match("_[^_]", name)]
    assert not reached


@pytest.mark.slow
def test_the_architecture_pages_analysis_gets_its_command(tmp_path):
    page = (ROOT / "nbs/manual/architecture.md").read_text(encoding="utf-8")
    shutil.copytree(ROOT / "emotional_resonance", tmp_path / "emotional_resonance")
    module = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "emotional_resonance/experiments/hears/few_units.py").write_text(module, encoding="utf-8")
    catalogue, entry = (
        tmp_path / "emotional_resonance/analysis/catalogue.py",
        re.search('`("few-units": .*?)`', page)[1],
    )
    catalogue.write_text(catalogue.read_text().replace("BUILT_IN_ANALYSES = {", f"BUILT_IN_ANALYSES = {{{entry},"))

    def resonance(*words):
        command = [sys.executable, "-m", "emotional_resonance", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    read = ["--clips", "volume", "--model", "log-mel", "--out", "run"]
    resonance("register", *read, "--analysis", "few-units", "--units", "3", "--question", "?", "--prediction", "Yes.")
    resonance("extract", *read, "--no-cache")
    assert "Few units of volume on log-mel: registered" in resonance("few-units", "run")
    assert "right  of" in resonance("compare", "run") and "(default: 8)" in resonance("few-units", "--help")
    unknown_here = er.load_result(tmp_path / "run")
    assert unknown_here.data["plan"]["units"] == 3 and "of 144 clips were right." in str(unknown_here)


def test_no_option_may_take_a_name_that_register_has():
    promised = strict_json(ROOT / "tests/promises/interface.json")
    flags = {flag[2:].replace("-", "_") for flag in promised["resonance register"] if "=" not in flag}
    options = {key for name, keys in promised.items() if name.startswith("keywords of er.register of") for key in keys}
    assert {flag.removeprefix("no_") for flag in flags} - options <= RESERVED_OPTION_NAMES


def test_a_command_imports_only_its_own_analysis():
    program = (
        "import sys; from emotional_resonance.cli.main import main; main(['probe', 'no-run']); "
        "print([name for name in sys.modules if name == 'torch' or 'resonance.experiments.' in name])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
