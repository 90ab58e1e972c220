"""The error that the core raises when a user's model goes wrong."""


class SimulationError(ValueError):
    """A simulation raised, or gave NaN. `parameters` are the values that caused it."""

    def __init__(self, model: str, parameters: dict[str, float], reason: str) -> None:
        super().__init__(model, parameters, reason)
        self.model, self.parameters, self.reason = model, parameters, reason

    def __str__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"model {self.model!r} failed at {values}: {self.reason}"
