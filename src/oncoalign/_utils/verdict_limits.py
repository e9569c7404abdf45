"""What good and fair mean. The core, the plots and the report's page judge models by the same limits."""

#: A model's distance is the similarity that tumors ask for, over the one that it has. These end good and fair.
GOOD, FAIR = 1.1, 1.25
#: The distance of a model that is not similar at all.
FARTHEST = 10.0
#: Tumors ask for this share of their similarity to each other, but never for less than the second number: in a mixed
#: bag of tumors every model would do.
SHARE, LEAST_SIMILARITY = 0.7, 0.32
#: The standard deviation of a model's mean similarity between laboratories, over that of all similarities.
MODEL_ERROR = 0.25
#: A projected sample that is more remote counts as unmatched. Other laboratories and platforms reach about this.
REMOTE = 2.0
#: A model with a tumor this similar is drawn to it on the map, and does not make its cluster model-rich.
CLOSE_MATCH = 0.4
