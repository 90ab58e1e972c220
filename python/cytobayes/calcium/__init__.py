"""When did each neuron fire, and which fire together?"""

from cytobayes.calcium.nwb_export import write_nwb
from cytobayes.calcium.readers import read
from cytobayes.calcium.recording import Recording

__all__ = ["Recording", "read", "write_nwb"]
