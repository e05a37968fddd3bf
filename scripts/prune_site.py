"""Drops from `_proc/` the notebooks that hold nothing public and that no page links to. Each costs over a second."""

import re
from pathlib import Path

SOURCE, SITE = Path("nbs").resolve(), Path("_proc").resolve()

pages = {
    path.relative_to(SOURCE): path.read_text(encoding="utf-8")
    for path in SOURCE.rglob("*")
    if path.suffix in (".ipynb", ".md")
}
due = [
    page
    for page, text in pages.items()
    if page.parts[0] in (page.name, "manual", "episodes", "api") or '"#| export\\n' in text
]
kept = set(due)
while due:
    page = due.pop()
    links = {(SOURCE / page.parent / link).resolve() for link in re.findall(r"\]\(([\w./]+\.ipynb)", pages[page])}
    due += [other for other in pages if SOURCE / other in links and other not in kept]
    kept.update(due)
for page in pages.keys() - kept:
    (SITE / page).unlink(missing_ok=True)
