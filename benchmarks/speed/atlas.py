"""Build the atlas from simulated files of the real size and layout, and use it. It needs 7 GB of disk."""

import argparse
import hashlib
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.commands import ONCOALIGN, measure

SIZE = {"n_tumors": 12_236, "n_models": 1_673, "n_genes": 19_193}
#: Treehouse's rows, the genes of HGNC, the variants of DepMap, and about as many subtypes as Celligner's table has.
N_ROWS, N_APPROVED, N_VARIANTS, N_SUBTYPES = 58_581, 44_000, 700_000, 120


def write_sources(scale):
    import numpy as np
    import pandas as pd
    from tests.loopback import files

    import oncoalign as oa
    from oncoalign.datasets._download import sources

    size = {key: round(n * scale) for key, n in SIZE.items()}
    public = files.simulated(oa.datasets.simulate(modalities=["rna"], **size)["rna"])
    subtype = public.celligner["subtype"]
    split = np.arange(len(subtype)) % (N_SUBTYPES // subtype.nunique())
    public.celligner["subtype"] = subtype.where(subtype == "basal", subtype + split.astype(str))
    others = [f"LINC{i:05}" for i in range(N_ROWS - size["n_genes"])]
    noncoding = pd.DataFrame({"symbol": others[: N_APPROVED - size["n_genes"]], "locus_group": "non-coding RNA"})
    public.hgnc = pd.concat([public.hgnc.astype(str), noncoding.assign(hgnc_id="HGNC:" + noncoding["symbol"])])
    hotspots = np.random.default_rng(0).random((size["n_models"], min(500, size["n_genes"]))) < 0.01
    public.hotspots = pd.DataFrame(hotspots, public.lines.index, public.lines.columns[:500])
    files.write(public, folder := Path("sources"))
    with (folder / sources.TUMOR_EXPRESSION).open("a") as file:
        row = "\t00.1234" * size["n_tumors"]
        file.writelines(f"{gene}{row}\n" for gene in others)
    variants = pd.read_csv(folder / sources.MUTATIONS)
    variants = variants.iloc[np.arange(round(N_VARIANTS * scale)) % len(variants)]
    variants.assign(**{f"Note{i}": "text..." for i in range(55)}).to_csv(folder / sources.MUTATIONS, index=False)
    public.tumors.iloc[:100].rename(index="my_{}".format).to_csv("tumors.csv", index_label="sample_id")
    public.lines.iloc[:20].rename(index="my_{}".format).to_csv("organoids.csv", index_label="sample_id")


def build():
    """Run `oncoalign atlas` on those files, with their checksums in place of the published ones, and no addresses."""
    from oncoalign.cli import main
    from oncoalign.datasets._download.sources import SOURCES, Source

    for name, source in SOURCES.items():
        md5 = None
        if source.md5 and (path := Path("sources", name)).exists():
            with path.open("rb") as file:
                md5 = hashlib.file_digest(file, "md5").hexdigest()
        SOURCES[name] = Source(None, source.mark, md5, lines=source.lines)
    sys.exit(main(["atlas", "--files", "sources"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the samples and coding genes")
    scale = parser.parse_args().scale
    own = "from benchmarks.speed.atlas import *; "
    commands = {
        "atlas": ["-c", own + "build()"],
        "rank --where subtype=basal": None,
        "run --tumors tumors.csv --out a": None,
        "run --models organoid=organoids.csv --out b": None,
    }
    print("| Command | Seconds | CPU seconds | Peak memory (GB) |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        os.environ.update(ONCOALIGN_DATA=folder, PYTHONPATH=os.pathsep.join(paths))
        measure(["-c", f"{own}write_sources({scale})"], Path(folder))
        for name, arguments in commands.items():
            before = sum(os.times()[2:4])
            elapsed, peak = measure(arguments or [*ONCOALIGN, *name.split()], Path(folder))
            print(f"| `{name}` | {elapsed:.1f} | {sum(os.times()[2:4]) - before:.1f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()
