"""When did each neuron fire, and which fire together?"""

from cytobayes.calcium.readers import read
from cytobayes.calcium.recording import Recording

__all__ = ["Recording", "read"]
