"""From a user's traces and priors to the sampler's model."""
