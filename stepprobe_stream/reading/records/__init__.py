"""Records to updates, with a feed for each kind of accumulator."""
