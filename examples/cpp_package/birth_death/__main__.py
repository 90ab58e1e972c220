"""Do the cells of this made-up colony ever die?"""

from birth_death import model
from cytobayes import abc

counts = [24, 22, 29, 35, 33, 41, 52, 49]
models = [
    model("immortal", 20, len(counts), division=(0, 0.4), death=0),
    model("mortal", 20, len(counts), division=(0, 0.4), death=(0, 0.4)),
]
print(abc.fit(models, counts, seed=1))
