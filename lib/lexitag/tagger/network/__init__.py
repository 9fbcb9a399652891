"""A small BiLSTM over spelling keys and dense word vectors, whose scores are added to the CRF's."""
