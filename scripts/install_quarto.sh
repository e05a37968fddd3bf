#!/bin/sh
# Puts `quarto` on the path of the virtual environment whose bin folder is $1, unless there is one already.
set -eu
bin=$1
command -v quarto >/dev/null 2>&1 && exit 0

for manager in micromamba mamba conda; do
  if found=$(command -v $manager); then
    prefix="$bin/../quarto"
    echo "Installing Quarto from conda-forge." >&2
    "$found" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "quarto>=1.9,<2" >&2
    # conda-forge's Quarto finds its parts through variables that only activation sets.
    cat >"$bin/quarto" <<'WRAPPER'
#!/bin/bash
export CONDA_PREFIX="$(cd "$(dirname "$0")/../quarto" && pwd)"
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done
PATH="$PATH:$CONDA_PREFIX/bin" exec "$CONDA_PREFIX/bin/quarto" "$@"
WRAPPER
    chmod +x "$bin/quarto"
    exit 0
  fi
done

echo "Installing Quarto with pip." >&2
"$bin/python" -m pip install --quiet "quarto-cli>=1.9,<2" || {
  echo "Quarto could not be installed. Install it from https://quarto.org, then try again." >&2
  exit 1
}
