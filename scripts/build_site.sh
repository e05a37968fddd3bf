#!/bin/sh
# Builds _docs/ and README.md from the notebooks' saved outputs. Run it through `make site`.
set -eu
rm -rf _proc # nbdev would keep the pages of deleted notebooks
python -c "import plotly.offline, sys; sys.stdout.buffer.write(plotly.offline.get_plotlyjs().encode())" >nbs/plotly.min.js
touch nbs/index.ipynb # nbdev skips the README when its file looks newer
nbdev_docs
