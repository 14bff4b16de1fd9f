"""From scores to totals, releases, reports and appeals."""
