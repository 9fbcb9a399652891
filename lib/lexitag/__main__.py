"""`python -m lexitag`."""

from lexitag.cli.main import main

main()
