#!/bin/sh
# Installs the build of torch that suits this machine, where that is not PyPI's: sh scripts/install_torch.sh PYTHON
# PyPI's Linux build brings gigabytes of CUDA 13, which needs driver 580 and a card of compute capability 7.5 or more.
# CUDA 12.6 covers capabilities 5.0 to 9.0, and 12.9 those from 7.5 on. TORCH=cpu, cu126, cu129 or pypi overrides.
set -u
python="${1:?Name the Python to install into}"
version="$(sed -n 's/^torch==//p' "$(dirname "$0")/../constraints.txt")"

build_for_this_machine() {
  [ "$(uname -s)" = Linux ] || { echo pypi; return; }
  driver="$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | sed -n '1s/\..*//p')"
  capability="$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n '1s/^\([0-9]\{1,2\}\)\.\([0-9]\)$/\1\2/p')"
  case "$driver" in '' | *[!0-9]*) echo cpu; return ;; esac
  if [ "${capability:-80}" -lt 75 ]; then echo cu126
  elif [ "$driver" -ge 580 ]; then echo pypi
  elif [ "${capability:-80}" -ge 100 ]; then echo cu129
  else echo cu126
  fi
}

build="${TORCH:-$(build_for_this_machine)}"
[ "$build" = pypi ] && exit 0
"$python" -m pip show --quiet torch 2>/dev/null && exit 0

# What torch itself needs comes from PyPI, with the project's other packages.
index="https://download.pytorch.org/whl/$build"
"$python" -m pip install --quiet --no-compile --no-deps --retries 1 --timeout 20 --index-url "$index" "torch==$version+$build" ||
  echo "$index did not give torch, so it will come from PyPI. To try again later: make torch" >&2
