"""Statistical outliers, and the adapter to the cell finder."""
