"""The release's number.

The package's own code imports it from here. In the folder above a clone, Python takes the clone for
an empty `opaque_ros` package, and finds an editable install's modules but not its `__init__.py`.
"""

__version__ = "0.2.0"
