"""The page in the browser on which a person checks sentences."""
