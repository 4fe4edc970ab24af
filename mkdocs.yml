site_name: ccexact
site_description: Exact constrained clustering, with certificates that anyone can check
# The hook adds the files outside docs/, and makes the paths below start at the repository's root.
hooks: [.ci/site_files.py]
watch: [README.md, CHANGELOG.md, ccexact, instances, proofs]
strict: true
use_directory_urls: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # which would come from another host
  features: [content.code.copy, navigation.footer, navigation.tabs]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that git hosts make.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            members: false
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            docstring_section_style: list

nav:
  - Home: README.md
  - Manual:
      - docs/README.md
      - docs/tutorial.md
      - docs/validate.md
      - docs/batch.md
      - docs/audit.md
      - docs/generate.md
      - docs/lessons.md
      - docs/constraints.md
      - docs/objectives.md
      - docs/sites.md
      - docs/solving.md
      - docs/long-runs.md
      - docs/approximation.md
      - docs/certificates.md
      - docs/pictures.md
      - docs/scikit-learn.md
  - Reference:
      - docs/commands.md
      - docs/files.md
      - Python:
          - docs/api.md
          - docs/api/problems.md
          - docs/api/solving.md
          - docs/api/approximation.md
          - docs/api/experiments.md
          - docs/api/files.md
      - docs/glossary.md
      - docs/architecture.md
      - instances/README.md
      - CHANGELOG.md
  - Benchmarks:
      - docs/benchmarks/README.md
      - docs/benchmarks/optima.md
      - docs/benchmarks/proofs.md
      - docs/benchmarks/bounds.md
      - docs/benchmarks/tools.md
  - Proofs:
      - proofs/README.md
      - The format: [proofs/format.md, proofs/implied.md, proofs/tree.md]
      - The rules:
          - proofs/counting.md
          - proofs/limits.md
          - proofs/coloring.md
          - proofs/exhaust.md
          - proofs/matrix.md
          - proofs/split.md
          - proofs/neighbors.md
          - proofs/line.md
          - proofs/plane.md
          - proofs/boxes.md
          - proofs/branch-and-price.md
          - proofs/price.md
          - proofs/medoids.md
          - proofs/sites.md
          - proofs/threshold.md
          - proofs/cover.md
          - proofs/colors.md
          - proofs/witness.md
      - What the rules share:
          - proofs/twins.md
          - proofs/penalties.md
          - proofs/programs.md
          - proofs/centers.md
          - proofs/precision.md
      - Other arguments:
          - proofs/three-partition.md
          - proofs/bisection.md
          - proofs/planar-3sat.md
          - proofs/sqrt-sum.md
          - proofs/feasibility-reductions.md
          - proofs/families.md
          - proofs/small-space.md
          - proofs/lemmas.md
          - proofs/models.md
