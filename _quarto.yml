# The site's configuration. nbdev builds from nbs/, whose _quarto.yml only points here; paths are relative to nbs/.
project:
  resources:
    - plotly.min.js
    - hearing_benchmark.html

format:
  html:
    theme: default # other themes fetch fonts from the web
    css: styles.css
    toc: true
    code-overflow: scroll
    grid: { sidebar-width: 240px, body-width: 1100px, margin-width: 200px } # for lines of 120 characters
    html-math-method: plain
    include-in-header:
      - text: |
          <link rel="icon" href="data:,">
          <script src="/plotly.min.js"></script>

website:
  page-navigation: true
  navbar:
    background: light
    search: true
    left:
      - { text: Manual, href: manual/getting_started.md }
      - { text: Book, href: 00_stimuli.ipynb }
      - { text: Episodes, href: episodes/01_hearing_test.ipynb }
      - { text: API, href: api/index.ipynb }
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - { text: Home, href: index.ipynb }
      - section: Start here
        contents:
          - manual/getting_started.md
          - tutorial.ipynb
          - manual/your_own_recordings.ipynb
          - manual/your_own_model.ipynb
          - manual/your_own_cue.ipynb
          - manual/your_own_listeners.md
          - manual/publishing.ipynb
          - manual/glossary.md
      - section: Going further
        contents:
          - manual/reading_a_result.md
          - manual/field_analyses.md
          - manual/registering.md
          - manual/evidence.md
          - manual/inside.md
          - manual/influence.md
          - manual/voice.md
          - manual/benchmarks.ipynb
          - manual/your_own_analysis.ipynb
          - manual/scaling_up.md
      - section: The book
        contents:
          - 00_stimuli.ipynb
          - 01_extract.ipynb
          - 02_probe.ipynb
          - stats/folds.ipynb
          - 03_hearing_tests.ipynb
          - stats/permutation.ipynb
          - stats/intervals.ipynb
          - analysis/score_layers.ipynb
          - 04_viewer.ipynb
          - experiments/hears/decode.ipynb
          - experiments/hears/thresholds.ipynb
          - experiments/uses/evidence.ipynb
          - experiments/inside/trace.ipynb
          - experiments/moved/influence.ipynb
      - section: Episodes
        contents: episodes/*.ipynb
      - section: Reference
        contents:
          - manual/inputs.md
          - manual/study_design.md
          - manual/models.md
          - manual/families.md
          - manual/custom_models.md
          - manual/commands.md
          - manual/formats.md
          - manual/calibration.ipynb
          - manual/limits.md
          - manual/performance.md
          - manual/architecture.md
      - section: API
        href: api/index.ipynb
        contents:
          - api/01_clips.ipynb
          - api/02_models.ipynb
          - api/03_decoding.ipynb
          - api/04_asking.ipynb
          - api/09_inside.ipynb
          - api/05_results.ipynb
          - api/06_your_own.ipynb
          - api/07_voice.ipynb
          - api/08_benchmarks.ipynb
      - section: The other notebooks
        contents:
          - { section: Experiments, contents: "experiments/**/*.ipynb" }
          - { section: Analysis, contents: analysis/*.ipynb }
          - { section: Voice, contents: voice/*.ipynb }
          - { section: Benchmarks, contents: benchmarks/*.ipynb }
          - { section: Sound, contents: sound/*.ipynb }
          - { section: Models, contents: "models/**/*.ipynb" }
          - { section: Statistics, contents: stats/*.ipynb }
          - { section: Calibration, contents: calibration/*.ipynb }
          - { section: Findings, contents: findings/*.ipynb }
          - { section: Records, contents: records/*.ipynb }
          - { section: Views, contents: views/*.ipynb }
          - { section: Reports, contents: report/*.ipynb }
          - { section: Testing, contents: testing/*.ipynb }
          - { section: Core, contents: core/*.ipynb }
