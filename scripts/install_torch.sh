#!/bin/sh
# Installs the build of torch that suits this machine, where that is not PyPI's: sh scripts/install_torch.sh PYTHON
# PyPI's Linux build brings gigabytes of CUDA 13, which needs a card with driver 580. TORCH=cpu, cu126 or pypi overrides.
set -u
python="${1:?Name the Python to install into}"
version="$(sed -n 's/^torch==//p' "$(dirname "$0")/../constraints.txt")"

build_for_this_machine() {
  [ "$(uname -s)" = Linux ] || { echo pypi; return; }
  driver="$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | sed -n '1s/\..*//p')"
  case "$driver" in
    '' | *[!0-9]*) echo cpu ;;
    *) if [ "$driver" -lt 580 ]; then echo cu126; else echo pypi; fi ;;
  esac
}

build="${TORCH:-$(build_for_this_machine)}"
[ "$build" = pypi ] && exit 0
"$python" -m pip show --quiet torch 2>/dev/null && exit 0

# What torch itself needs comes from PyPI, with the project's other packages.
index="https://download.pytorch.org/whl/$build"
"$python" -m pip install --quiet --no-compile --no-deps --retries 1 --timeout 20 --index-url "$index" "torch==$version+$build" ||
  echo "$index did not give torch, so it will come from PyPI. To try again later: make torch" >&2
