project:
  output-dir: _docs

website:
  title: "Emotional Resonance"
  site-url: "/"
  description: "Does an audio-language model hear the cues that people link with emotion?"
  repo-branch: main
  repo-url: ""
