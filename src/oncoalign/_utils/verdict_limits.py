"""What good and fair mean. The core and the report's page judge models by the same limits."""

#: A model's distance to the tumors, in units of their distance to each other, up to which it is good or fair.
GOOD, FAIR = 1.1, 1.25
#: A tumor's neighbourhood is this share of all tumors, so that its radius does not depend on the cohort's size.
NEIGHBORHOOD_SHARE, FEWEST_NEIGHBORS = 0.01, 3
#: The widest unit, in typical neighbourhood radii. Without it, every model would suit a mixed bag of tumors.
WIDEST_UNIT = 1.5
#: Tumors that lie this many widest units apart are several groups. From there on the unit shrinks again.
MIXED = 1.2
#: Medians are taken over at most this many tumors.
MOST_TUMORS = 1000
