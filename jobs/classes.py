"""`lexitag classes`, with the same arguments, for spark-submit."""

import sys

if __name__ == "__main__":
    del sys.path[0]  # this folder, whose select.py would hide the standard library's
    from lexitag.cli.main import main

    main(["classes", *sys.argv[1:]])
