"""The tables of docs/teachers.md."""

from benchmarks.tables import run_parts
from benchmarks.teachers import costs, no_labels, server, students

if __name__ == "__main__":
    run_parts(__doc__, students.PARTS | no_labels.PARTS | costs.PARTS | server.PARTS)
