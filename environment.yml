# The one environment. pyproject.toml names the same Python packages for pip.
# ./run adds the exact versions from locks/: see docs/setup.md.
name: fslab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - jupyterlab
  - papermill
  - ipykernel
  - pandas
  - scipy
  - seaborn
  - matplotlib-base
  - jinja2
  - jsonschema
  - pyyaml
  - humanfriendly
  - psutil
  - typer
  - rich
  # Codecs that the C programs load at run time.
  - zlib
  - lz4-c
  - zstd
  - xz
  # TeX, for machines without latexmk.
  - tectonic
  # Checks.
  - pytest
  - pytest-cov
  - pytest-xdist
  - hypothesis
  - ruff
  - mypy
  - actionlint
  - pip:
      - snakemake==9.27.2
      - snakefmt
      - import-linter
      - libfsapfs-python
      - libfshfs-python
      - libmodi-python
      - lzfse
      - ziglang
      - build
      - hatchling
