"""What every package shares: errors, notes, options, limits, threads and atomic writes."""
