"""`llm`: a language model on a server of the user's own, as one signal among others."""
