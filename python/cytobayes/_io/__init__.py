"""What every file reader shares."""
