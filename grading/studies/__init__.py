"""Many training runs on one exam's marks, and what they show together.

A `Plan` and some `Marks` make a list of runs (`design`). The `engine` performs each here or on a `cluster`, and keeps
its outcome. `findings` tabulates the outcomes; `statistics`, `reading` and `exhibits` interpret the tables.
"""
