"""The sequential Monte Carlo sampler: its proposals, distances, stages and schedules."""
