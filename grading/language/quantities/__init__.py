"""Numbers, units and formulae, read so that two spellings of one value compare as equal."""
