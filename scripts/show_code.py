"""Puts the exported cells back into the site's pages in `_proc/`, since nbdev leaves them out."""

import ast
import json
import re
from pathlib import Path

SOURCE, SITE = Path("nbs"), Path("_proc")
LONGEST_OPEN = 45  # lines


def shown(cell: dict) -> dict | None:
    """An exported cell as the site shows it. One that only imports is left out."""
    source = "".join(cell["source"])
    if cell["cell_type"] != "code" or not re.match(r"#\| export", source):
        return None
    code = re.sub(r"^#\|.*\n", "", source, flags=re.MULTILINE).strip()
    statements = ast.parse(code).body
    if all(isinstance(each, ast.Import | ast.ImportFrom) for each in statements):
        return None
    if "#| fold" in source or code.count("\n") >= LONGEST_OPEN:
        names = ", ".join(f"`{each.name}`" for each in statements if isinstance(each, ast.FunctionDef | ast.ClassDef))
        summary = f"The code of {names}" if names else "The code"
        code = f'#| code-fold: true\n#| code-summary: "{summary}"\n{code}'
    return cell | {"source": code.splitlines(keepends=True)}


def fold_entry(cell: dict) -> None:
    """nbdev puts a public name's whole API entry before its code. Open, it would break the chapter in two."""
    for output in cell["outputs"]:
        heading, *entry = output["data"]["text/markdown"]
        name = heading.strip("# \n")
        opening = f'::: {{#{name.lower()} .callout-note collapse="true" icon="false" title="How to use `{name}`"}}\n'
        output["data"]["text/markdown"] = [opening, *entry, "\n\n:::\n"]


def with_code(source_cells: list[dict], site_cells: list[dict]) -> list[dict]:
    """Each exported cell goes in before the next of its neighbours that the site kept."""
    cells, waiting = list(site_cells), []
    for cell in source_cells:
        kept = [each.get("id") for each in cells]
        if cell["id"] in kept:
            at = kept.index(cell["id"])
            cells[at:at], waiting = waiting, []
        elif code := shown(cell):
            waiting.append(code)
    return cells + waiting


for path in SITE.rglob("*.ipynb"):
    original = SOURCE / path.relative_to(SITE)
    if original.is_file() and original.parent.name != "api":
        page, source = (json.loads(each.read_text(encoding="utf-8")) for each in (path, original))
        for cell in page["cells"]:
            if cell.get("has_sd"):
                fold_entry(cell)
        page["cells"] = with_code(source["cells"], page["cells"])
        path.write_text(json.dumps(page), encoding="utf-8")
