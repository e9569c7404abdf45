"""Print tables as the docs hold them."""

import pandas as pd


def markdown(title, table, digits=2):
    """Print a table under a heading, with its index as the first column."""

    def text(value):
        if pd.isna(value):
            return "–"
        return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    table = table.astype(object).reset_index().rename(columns=lambda name: str(name).replace("_", " "))
    print(f"\n## {title}\n")
    for row in (table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)):
        print("| " + " | ".join(map(text, row)) + " |")
