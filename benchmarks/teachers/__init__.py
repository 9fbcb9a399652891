"""The tables of docs/teachers.md."""
