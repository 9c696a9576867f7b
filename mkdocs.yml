site_name: skgaifman
site_description: Knowledge-base completion with Gaifman models, for scikit-learn
site_dir: build/site
strict: true
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Quick start: index.md
  - Using it:
      - choosing.md
      - data.md
      - files.md
      - databases.md
      - findings.md
      - review.md
      - duplicates.md
      - extracted.md
      - text.md
      - command-line.md
      - formulas.md
      - reasoning.md
      - evaluation.md
      - baselines.md
      - neurosymbolic.md
      - scale.md
  - Reference:
      - ranker.md
      - weights.md
      - classifier.md
      - model-file.md
      - benchmarks.md
      - api.md
  - development.md
