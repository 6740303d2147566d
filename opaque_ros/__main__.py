"""`python -m opaque_ros` is the `opaque` command."""

import sys

from opaque_ros.cli.main import main

sys.exit(main())
