"""What every layer may use: errors, paths, progress, quoting, logs, caches and unzipping."""
