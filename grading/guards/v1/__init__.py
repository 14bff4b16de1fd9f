"""Version 1 of the guards, which checks only credit.

A response passes if it says all that some credited answer says, and whatever else it says is in another.
"""
