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
      - { text: Episodes, href: episodes/01_hearing_test.ipynb }
      - { text: Manual, href: manual/getting_started.md }
      - { text: API, href: api/index.ipynb }
      - { text: Notebooks, href: 00_stimuli.ipynb }
  sidebar:
    style: floating
    collapse-level: 2
    contents:
      - { text: Home, href: index.ipynb }
      - section: Episodes
        contents: episodes/*.ipynb
      - section: Manual
        contents:
          - manual/getting_started.md
          - tutorial.ipynb
          - manual/reading_a_result.md
          - manual/calibration.ipynb
          - manual/your_own_cue.ipynb
          - manual/your_own_recordings.md
          - manual/your_own_model.md
          - manual/field_analyses.md
          - manual/your_own_analysis.ipynb
          - manual/evidence.md
          - manual/influence.md
          - manual/voice.md
          - manual/benchmarks.ipynb
          - manual/registering.md
          - manual/models.md
          - manual/scaling_up.md
          - manual/publishing.md
          - manual/formats.md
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
          - api/05_results.ipynb
          - api/06_your_own.ipynb
          - api/07_voice.ipynb
          - api/08_benchmarks.ipynb
      - section: Notebooks
        contents:
          - auto: "/[0-9]*.ipynb"
          - { section: Experiments, contents: experiments/*.ipynb }
          - { section: Analysis, contents: analysis/*.ipynb }
          - { section: Voice, contents: voice/*.ipynb }
          - { section: Benchmarks, contents: benchmarks/*.ipynb }
          - { section: Sound, contents: sound/*.ipynb }
          - { section: Models, contents: "models/**/*.ipynb" }
          - { section: Statistics, contents: stats/*.ipynb }
          - { section: Calibration, contents: calibration/*.ipynb }
          - { section: Rescoring, contents: rescoring/*.ipynb }
          - { section: Texts, contents: texts/*.ipynb }
          - { section: Records, contents: records/*.ipynb }
          - { section: Views, contents: views/*.ipynb }
          - { section: Figures, contents: figures/*.ipynb }
          - { section: Testing, contents: testing/*.ipynb }
          - { section: Core, contents: core/*.ipynb }
