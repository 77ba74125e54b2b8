"""From bytes to sums: `formats` makes records of bytes, `records` makes updates, `run` drives."""
