"""The public interface as plain data. Run this to add what is new to `tests/promises/interface.json`.

It refuses while anything that was promised is broken, so the file can only grow.
"""

import argparse
import dis
import importlib
import inspect
import json
import sys
from pathlib import Path
from typing import Any

import emotional_resonance as er
from emotional_resonance.analysis.catalogue import BUILT_IN_ANALYSES, declaration_of
from emotional_resonance.analysis.registration import registered_keywords
from emotional_resonance.cli.flags import Parser
from emotional_resonance.cli.main import _build_parser
from emotional_resonance.core.docstrings import internal_members
from emotional_resonance.models.listeners import Settings
from emotional_resonance.models.loader import OPENING_OPTIONS
from emotional_resonance.stimuli import built_in_sets
from emotional_resonance.voice.live import ROUTES

SNAPSHOT = Path(__file__).parents[1] / "tests/promises/interface.json"
Interface = dict[str, dict[str, str]]  # for each function, member, command or route: its arguments, each in words


def _arguments(function: Any) -> dict[str, str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # a class that takes its constructor from a built-in one
        return {}
    found = {}
    for place, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found["*" if each.kind == each.VAR_POSITIONAL else "**"] = "any number"
        else:
            where = "keyword" if each.kind == each.KEYWORD_ONLY else f"position {place}"
            found[each.name] = f"{where}, " + (
                "required" if each.default is each.empty else f"default {each.default!r}"
            )
    return found


def _python() -> Interface:
    found: Interface = {}
    for name in er.__all__:
        found[f"er.{name}"] = _arguments(thing := getattr(er, name))
        ours = [kind for kind in getattr(thing, "__mro__", []) if kind.__module__.startswith(er.__name__)]
        internal = internal_members(thing) if ours else set()
        for member in sorted({member for kind in ours for member in vars(kind) if member[0] != "_"} - internal):
            found[f"er.{name}.{member}"] = (
                _arguments(value) if inspect.isroutine(value := getattr(thing, member)) and callable(value) else {}
            )
        steps = [step for kind in ours if "__init__" in vars(kind) for step in dis.get_instructions(kind.__init__)]
        stored = {step.argval for step in steps if step.opname == "STORE_ATTR"} | set(
            getattr(thing, "__dataclass_fields__", [])
        )
        found |= {f"er.{name}.{member}": {} for member in sorted(stored - internal) if member[0] != "_"}
        for member in sorted(getattr(thing, "__abstractmethods__", [])):
            found[f"er.{name}"][f"subclass's {member}"] = "required"
    return found


def _passed_on() -> Interface:
    """The keywords that functions take through `**`, which their signatures do not show."""
    taken = {
        "a model's settings": [*inspect.signature(Settings).parameters, *OPENING_OPTIONS],
        "er.register_voice": list(_arguments(er.evaluate_voice).keys() - {"out"}),
        "er.register_benchmark": list(_arguments(er.run_benchmark).keys() - {"out", "cache", "**"}),
    }
    for kind in BUILT_IN_ANALYSES:
        if (plan := declaration_of(kind).plan).follows_registration:
            taken[f"er.register of {kind}"] = list(registered_keywords(plan))
    for kind in ("perturb", "evidence"):  # they have no pass marks, and take these only as `None`
        taken[f"er.register of {kind}"] += ["fail_below", "pass_above"]
    return {f"keywords of {name}": dict.fromkeys(sorted(keywords), "keyword") for name, keywords in taken.items()}


NAMED = {
    "corpora": "sound.corpora.CORPORA",
    "cues": "sound.cues.CUES",
    "changes": "sound.changes.CHANGES",
    "detectors": "stats.probes.DETECTORS",
    "baselines": "models.baselines.BASELINES",
    "arms of ask": "experiments.uses.ask.ARMS",
    "set-ups": "voice.setups.SETUPS",
    "rulebooks": "benchmarks.rulebooks.RULEBOOKS",
    "arms of a benchmark": "benchmarks.arms.ARMS",
}


def _names() -> Interface:
    """The built-in things that a program asks for by name."""
    found: dict[str, Any] = {"sets": built_in_sets()}
    for what, place in NAMED.items():
        module, _, name = place.rpartition(".")
        found[what] = getattr(importlib.import_module(f"{er.__name__}.{module}"), name)
    return {f"names of {what}": dict.fromkeys(names, "a choice") for what, names in found.items()}


def _commands(parser: Parser, name: str) -> Interface:
    parser.complete()
    found: Interface = {name: {}}
    for action in parser._actions[1:]:  # the first is --help
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                found |= _commands(inner, f"{name} {word}")
            continue
        values = f"{getattr(action.type, '__name__', 'text')} × {1 if action.nargs is None else action.nargs}"
        for flag in action.option_strings or [f"position {sum(key.startswith('position') for key in found[name])}"]:
            found[name][flag] = f"{values}, {'required' if action.required else 'optional'}"
            found[name] |= {f"{flag}={choice}": "a choice" for choice in action.choices or []}
    return found


def interface() -> Interface:
    routes: Interface = {f"{method} {path}": {} for method, paths in ROUTES.items() for path in paths}
    return _python() | _passed_on() | _names() | _commands(_build_parser(), "resonance") | routes


def broken(promised: Interface, now: Interface) -> list[str]:
    """Each way in which a program that was written against `promised` could fail."""
    found = [f"{name} is gone" for name in promised if name not in now]
    for name in promised.keys() & now.keys():
        for argument, was in promised[name].items():
            present = now[name].get(argument, "gone")
            relaxed = was.endswith("required") and present.startswith(was.removesuffix("required"))
            if present != was and not relaxed:
                found.append(f"{name}: {argument} was {was}, and is {present}")
        found += [
            f"{name}: {argument} is new and required"
            for argument, present in now[name].items()
            if argument not in promised[name] and present.endswith("required")
        ]
    return sorted(found)


def unexplained(breaks: list[str], meant: list[str], changelog: str) -> list[str]:
    """The breaks that were not asked for by name, or for which the changelog has no upgrade step."""
    explained = [name for name in meant if f"`{name.removeprefix('er.')}`" in changelog]
    return [
        each
        for each in breaks
        if not each.startswith(tuple(f"{name}{end}" for name in explained for end in (":", " is gone")))
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Record the public interface.")
    parser.add_argument(
        "--break", dest="meant", nargs="+", default=[], metavar="NAME", help="what is changed on purpose"
    )
    meant, changelog = parser.parse_args().meant, (SNAPSHOT.parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    promised = json.loads(SNAPSHOT.read_text(encoding="utf-8"))
    now = interface()
    if breaks := unexplained(broken(promised, now), meant, changelog):
        sys.exit("\n  ".join(["These promises are broken:", *breaks]))
    grown = {name: {} if name in meant else promised.get(name, {}) for name in now}  # what was there keeps its order
    grown = {name: grown[name] | each for name, each in now.items()}
    lines = [f"{json.dumps(name)}: {json.dumps(each, ensure_ascii=False)}" for name, each in grown.items()]
    SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
