#!/usr/bin/env python
"""The `nestwise` command, for a checkout."""

import sys

from designer.cli import main

if __name__ == "__main__":
    sys.exit(main())
