site_name: skgaifman
site_description: Predictions with reasons from graphs and databases, for scikit-learn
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
  - Overview: index.md
  - Get started:
      - tutorial-graph.md
      - tutorial-predict.md
      - tutorial-forecast.md
      - choosing.md
      - gallery.md
  - Load your data:
      - files.md
      - databases.md
      - data.md
      - text.md
      - extracted.md
  - Find and mend faults:
      - findings.md
      - duplicates.md
      - review.md
  - Predict:
      - predict.md
      - dates.md
  - Use logic:
      - formulas.md
      - reasoning.md
      - neurosymbolic.md
  - Measure:
      - evaluation.md
      - baselines.md
      - benchmarks.md
  - Run it:
      - command-line.md
      - model-file.md
      - scale.md
  - How it works:
      - ranker.md
      - weights.md
      - classifier.md
  - api.md
  - development.md
