"""Speed, as ratios to a peer. Each module has `measure(data)`."""
