"""Speed, as ratios to a peer."""
