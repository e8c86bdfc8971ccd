#!/usr/bin/env python
"""The `evalplatform` command, under the name that Django projects give it."""

from evalplatform.cli import main

if __name__ == "__main__":
    main()
