"""Background work: a row in the jobs table and a process of its own, which outlives the page that asked.

A worker holds a file lock for as long as it lives. The system frees the lock when the process dies, however
it dies, which is how an interrupted job is told from a slow one.
"""
