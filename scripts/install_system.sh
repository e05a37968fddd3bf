#!/bin/sh
# Installs what pip cannot, through apt or Homebrew, where it is allowed to.
set -u

has() { command -v "$1" >/dev/null 2>&1; }

apt_install() {
  if [ "$(id -u)" = 0 ]; then as_root=""
  elif has sudo && { sudo -n true 2>/dev/null || [ -t 0 ]; }; then as_root="sudo"
  else return 1
  fi
  echo "Installing with apt: $*" >&2
  $as_root apt-get update -qq >&2
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

apt_ensure() {
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || { apt_install "$@"; return; }
  done
}

# Homebrew has no FluidR3_GM, so it is downloaded, and kept only if it is the same file as Debian's.
fetch_soundfont() {
  file="$HOME/.local/share/soundfonts/FluidR3_GM.sf2"
  [ -f "$file" ] || [ -n "${RESONANCE_SF2:-}" ] && return 0
  mkdir -p "$(dirname "$file")"
  curl --fail --location --output "$file.partial" \
    https://github.com/pianobooster/fluid-soundfont/releases/download/v3.1/FluidR3_GM.sf2 &&
    echo "74594e8f4250680adf590507a306655a299935343583256f3b722c48a1bc1cb0  $file.partial" | shasum -a 256 -c - &&
    mv "$file.partial" "$file" && return 0
  rm -f "$file.partial"
  return 1
}

fluidsynth() {
  if has apt-get; then apt_ensure libfluidsynth3 fluid-soundfont-gm
  elif has brew; then { brew list fluid-synth >/dev/null 2>&1 || brew install fluid-synth; } && fetch_soundfont
  else return 1
  fi
}

case "${1:-}" in
  fluidsynth)
    fluidsynth || echo "FluidSynth and FluidR3_GM were not installed. Without them, a built-in synthesiser stands in." >&2
    ;;
  chromium)
    [ -n "${CHROMIUM:-}" ] || has google-chrome || has chromium || has chromium-browser ||
      { has apt-get && apt_install chromium fonts-dejavu-core; } ||
      { echo "The browser tests need Chromium or Chrome. Put it on the path, or name it in CHROMIUM." >&2; exit 1; }
    ;;
  latex)
    has pdflatex && has pdftotext || { has apt-get && apt_install texlive-latex-base poppler-utils; } ||
      echo "pdflatex and pdftotext were not installed, so the tests that compile a table will be skipped." >&2
    ;;
  venv)
    has apt-get && apt_install python3-venv || { echo "Install Python's venv module, then try again." >&2; exit 1; }
    ;;
  *)
    echo "Usage: $0 fluidsynth|chromium|latex|venv" >&2
    exit 2
    ;;
esac
