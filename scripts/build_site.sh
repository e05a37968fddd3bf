#!/bin/sh
# Builds _docs/ and README.md from the notebooks' saved outputs. Run it through `make site`.
set -eu
rm -rf _proc # nbdev would keep the pages of deleted notebooks
python -c "import plotly.offline, sys; sys.stdout.buffer.write(plotly.offline.get_plotlyjs().encode())" >nbs/plotly.min.js
nbdev_proc_nbs
python scripts/prune_site.py
python scripts/show_code.py
python runs/episode_7.py page _proc/hearing_benchmark.html & page=$!

# The README is rendered apart, because inside the project Quarto would first read every notebook.
apart="$(mktemp -d)"
trap 'rm -rf "$apart"' EXIT
cp _proc/index.ipynb "$apart"
(cd "$apart" && quarto render index.ipynb --to gfm --no-execute --output README.md --quiet)
cp "$apart/README.md" README.md

wait $page
(cd _proc && quarto render --no-cache)
rm -rf _docs
mv _proc/_docs _docs
