"""What every layer may use: errors, paths, progress, quoting, logs and a cache."""
