"""Many training runs on one exam's marks, and what they show together.

A `StudyPlan` and some `Marks` make a list of runs (`design`). The `engine` performs each here or on a `cluster`,
and keeps its result. `findings` tabulates the results; `statistics`, `conclusions` and `exhibits` interpret them.
"""
