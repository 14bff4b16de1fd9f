"""The marking scheme: points, tolerances and critical answers, and scoring a response by its parts."""
