# The real configuration is the _quarto.yml at the top of the repository.
project:
  type: website

metadata-files: [nbdev.yml, ../_quarto.yml]
