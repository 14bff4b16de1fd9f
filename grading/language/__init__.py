"""What words mean: normalising, spelling, the lexicon, and the terms of a response."""
