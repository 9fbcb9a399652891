"""Users' tables and files, read as DataFrames."""
