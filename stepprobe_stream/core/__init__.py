"""What all the rest stands on: errors, limits, checks on values, order, reports and saved state."""
