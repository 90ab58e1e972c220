"""What every fit needs and no analysis owns: arguments, resources, running and storage."""
