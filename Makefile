# Each target does its own set-up. `make study MODEL=openai/whisper-base ARGS="--window clip"` passes options on.
PYTHON ?= python3
MODEL ?= openai/whisper-tiny
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
INSTALL := "$(BIN)/python" -m pip install --quiet --no-compile --constraint constraints.txt --editable
# pip compiles on one core. Without bytecode, importing transformers takes several times as long.
COMPILE := "$(BIN)/python" -W ignore -m compileall -qq -j 0 -x '/tests?/' "$(VENV)/lib" || true
unexport PYTHONDONTWRITEBYTECODE

PAGES := nbs/index.ipynb nbs/api/index.ipynb nbs/episodes nbs/manual/benchmarks.ipynb nbs/manual/calibration.ipynb nbs/manual/your_own_analysis.ipynb

.PHONY: study first-look lab site refresh test test-all test-slow test-gpu quick-notebooks quick-tests slow-notebooks slow-tests pages lint export torch fluidsynth chromium latex quarto

study: $(VENV)/.core fluidsynth
	"$(BIN)/resonance" study --model "$(MODEL)" --out my-runs $(ARGS)

# A positive control, taught on 16 of RAVDESS's actors and tested on the other eight.
RAVDESS = "$(BIN)/resonance" corpus ravdess --part speech $(if $(RESONANCE_DATA),,--download --root clips/ravdess)
first-look: $(VENV)/.core
	$(RAVDESS) --speakers 1-16 --out clips/ravdess-1-16.csv
	$(RAVDESS) --speakers 17-24 --out clips/ravdess-17-24.csv
	"$(BIN)/resonance" pocket build --hears emotions --train-on clips/ravdess-1-16.csv --out my-runs/pocket-emotions
	"$(BIN)/resonance" influence --scope first-look --clips clips/ravdess-17-24.csv \
		--model my-runs/pocket-emotions --page my-runs/first-look.html $(ARGS)

lab: $(VENV)/.lab fluidsynth
	"$(BIN)/jupyter" lab nbs/tutorial.ipynb --ServerApp.root_dir=. $(ARGS)

site: quarto
	"$(BIN)/resonance" refresh --check $(PAGES) & check=$$!; sh scripts/build_site.sh && wait $$check

# Run this after a result under runs/ has changed.
refresh: $(VENV)/.lab
	"$(BIN)/resonance" refresh $(PAGES)

# The chapters and pages that read whole sets with a model, or train one. They wait for `make test-all`.
LONG := ^(00_stimuli|tutorial|your_own_cue|study|mode_test|thresholds|transfer|perturb|evidence|pocket|influence|decode|episodes|transcripts|interventions|registration|streaming|conformance|evaluation)\.ipynb$$
# These run in `refresh --check`, which also compares their saved outputs.
CHECKED := ^(index|benchmarks|calibration|your_own_analysis)\.ipynb$$
# Tests get a cache of their own, so that they really run the models and leave yours alone.
# glibc keeps freed arrays for the next one, which spares a tenth of the time.
APART = export OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456 RESONANCE_CACHE="$$(mktemp -d)"; \
	trap 'rm -rf "$$RESONANCE_CACHE"' EXIT; [ -z "$$RESONANCE_TEST_RESULTS" ] || ln -s "$$RESONANCE_TEST_RESULTS/controls" "$$RESONANCE_CACHE";

# They share only the baselines' readings and one result of each kind, which are then made once in a run.
export RESONANCE_TEST_RESULTS
SHARING = [ -n "$$RESONANCE_TEST_RESULTS" ] || { RESONANCE_TEST_RESULTS="$$(mktemp -d)"; trap 'rm -rf "$$RESONANCE_TEST_RESULTS"' EXIT; }; \
	mkdir -p "$$RESONANCE_TEST_RESULTS/controls";

# The parts of each run side by side, so that no core waits for the last test of one.
test: $(VENV)/.dev fluidsynth
	@$(SHARING) $(MAKE) --jobs 3 --keep-going lint quick-notebooks quick-tests

test-all:
	@$(SHARING) $(MAKE) test && $(MAKE) test-slow

test-slow: $(VENV)/.dev fluidsynth chromium latex quarto
	@$(SHARING) $(MAKE) --jobs 3 --keep-going slow-tests slow-notebooks pages

quick-notebooks:
	$(APART) "$(BIN)/nbdev_test" --n_workers 2 $(NBDEV_FLAGS) --skip_file_re '^[_.]|$(LONG)|$(CHECKED)' --skip_folder_re '^[_.]|^episodes$$'

quick-tests:
	$(APART) "$(BIN)/pytest" --quiet -m "not slow" --numprocesses 2 --dist loadfile $(PYTEST_FLAGS)

# These give way to the tests in browsers, which wait only so long for a page.
slow-notebooks:
	$(APART) nice -n 7 "$(BIN)/nbdev_test" --n_workers 2 --file_re '$(LONG)' $(NBDEV_FLAGS)

pages:
	$(APART) nice -n 7 "$(BIN)/resonance" refresh --check $(PAGES)

slow-tests: $(VENV)/torchaudio
	$(APART) "$(BIN)/pytest" --quiet -m slow --numprocesses 2 --dist loadfile $(PYTEST_FLAGS)
	$(APART) PYTHONPATH="$(VENV)/torchaudio" "$(BIN)/pytest" --quiet tests/test_any_model.py -k granite

test-gpu: $(VENV)/.dev
	"$(BIN)/nbdev_test" --path nbs/testing/conformance.ipynb --flags gpu --do_print

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	"$(BIN)/python" scripts/check_notebooks.py

# Run this after editing a notebook.
export: $(VENV)/.dev
	"$(BIN)/ruff" format --quiet .
	"$(BIN)/nbdev_clean"
	"$(BIN)/nbdev_export"

# Run this when the machine's card or driver has changed.
torch: $(VENV)/pyvenv.cfg
	"$(BIN)/python" -m pip uninstall --quiet --yes torch
	@sh scripts/install_torch.sh "$(BIN)/python"
	$(INSTALL) .

fluidsynth:
	@sh scripts/install_system.sh fluidsynth

chromium:
	@sh scripts/install_system.sh chromium

latex:
	@sh scripts/install_system.sh latex

quarto: $(VENV)/.dev
	@sh scripts/install_quarto.sh "$(BIN)"

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/install_system.sh venv
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# Only Granite Speech's test has it, since it changes other processors. Its compiled part needs CUDA, and is not used.
$(VENV)/torchaudio: $(VENV)/.dev
	rm -rf $@
	"$(BIN)/python" -m pip install --quiet --no-deps --target $@ torchaudio==2.11.1
	rm -rf $@/torchaudio/lib

$(VENV)/.core: $(VENV)/pyvenv.cfg settings.ini constraints.txt
	@echo "Installing into $(VENV). This takes a few minutes the first time."
	@sh scripts/install_torch.sh "$(BIN)/python"
	$(INSTALL) .
	@$(COMPILE)
	@touch $@

$(VENV)/.lab: $(VENV)/.core
	$(INSTALL) ".[lab,voice,benchmarks]"
	@$(COMPILE)
	@touch $@

$(VENV)/.dev: $(VENV)/.lab
	$(INSTALL) ".[dev,voxtral]"
	@$(COMPILE)
	@touch $@
