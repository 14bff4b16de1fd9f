"""The languages that the guards read, one file each. Saved models rest on every word in them.

From version 2, every word counts unless it is listed as a filler, so safety rests on no list. The lists are the
closed word classes of each grammar (articles, pronouns, auxiliaries, conjunctions, negators).
"""
