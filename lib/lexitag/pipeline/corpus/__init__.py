"""The table `corpus`: what goes into it, and how it follows its sources."""
