"""The cell finder and equation discovery, on arrays."""
