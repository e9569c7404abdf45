"""The names of the files that the commands write."""

RESULT = "result.h5mu"
REFERENCE = "reference.h5ad"
REPORT = "report.html"
MAP = "map.png"
RUN_RECORD = "run.json"
SAMPLES = "samples.csv"
CALLS = "calls.csv"
DISCORDANT = "discordant_models.csv"
RANKINGS = "rankings.csv"
GAPS = "model_gaps.csv"
MODEL_RICH = "model_rich_clusters.csv"
MULTIOMIC_RANKINGS = "multiomic_rankings.csv"
PROPORTIONS = "proportions.csv"
OWN_MODELS = "your_models.csv"
PANELS = "panels.csv"
DRIVER_GAPS = "driver_gaps.csv"
METHODS = "methods.txt"
OF_RUN = (
    *(RESULT, REFERENCE, REPORT, MAP, RUN_RECORD, METHODS),
    *(
        SAMPLES,
        CALLS,
        DISCORDANT,
        RANKINGS,
        GAPS,
        MODEL_RICH,
        MULTIOMIC_RANKINGS,
        PROPORTIONS,
    ),
    *(OWN_MODELS, PANELS, DRIVER_GAPS),
)

PROJECTED = "projected.h5ad"
PROJECTED_SAMPLES = "projected.csv"
PROJECTED_NEAREST = "projected_nearest.csv"
PROJECTED_REPORT = "projected.html"
PROJECT_RECORD = "projected.json"
OF_PROJECT = (PROJECTED, PROJECTED_SAMPLES, PROJECTED_NEAREST, PROJECTED_REPORT, PROJECT_RECORD)
