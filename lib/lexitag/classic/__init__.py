"""The HMM taggers for people with few labels or none, and CRF++'s own commands."""
