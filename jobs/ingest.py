"""`lexitag ingest`, with the same arguments, for spark-submit."""

import sys

from lexitag.cli.main import main

if __name__ == "__main__":
    main(["ingest", *sys.argv[1:]])
