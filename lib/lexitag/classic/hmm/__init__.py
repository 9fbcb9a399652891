"""Hidden Markov taggers, for few labels or none."""
