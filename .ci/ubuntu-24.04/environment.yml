# Ubuntu 24.04's Python, for `make test-old`, and what matplotlib 3.6 is built against.
name: opaque-old
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.3
  - pip
  - freetype
  - qhull
  - pkg-config
  - zlib
  - expat
