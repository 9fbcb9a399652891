"""The tagger: features, a CRF and a network, and the model that holds them."""
