"""`lexitag lexicon`, with the same arguments, for spark-submit."""

import sys

from lexitag.cli.main import main

if __name__ == "__main__":
    main(["lexicon", *sys.argv[1:]])
