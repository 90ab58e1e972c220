"""Rules that find the faults of real recordings before the model sees them."""
