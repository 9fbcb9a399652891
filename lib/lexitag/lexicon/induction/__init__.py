"""What Spark learns from raw text: DataFrames in, DataFrames out."""
