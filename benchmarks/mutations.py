"""Break the source in one place at a time, and check that the tests that need no outside data notice.

It works on a temporary copy. Give words to run only the mutations whose name or test file holds one of them.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

#: By the test file that must fail: a name, text that occurs exactly once in the whole source, and its replacement.
MUTATIONS = {
    "tests/plain/test_celligner.py": [
        ("bandwidth times ten", "BANDWIDTH = 3\n", "BANDWIDTH = 30\n"),
        ("bandwidth from the farthest neighbour", "[(distances.shape[1] - 1) // 2]", "[-1]"),
        ("squares in the tricube", "1) ** 3) ** 3", "1) ** 2) ** 3"),
        ("neighbour counts swapped", "K_MODELS = 50, 5", "K_MODELS = 5, 50"),
        ("pairs need not be mutual", "by_row.multiply(by_column.T)", "by_row"),
        ("tumors not flattened", "flattening[moving] = (mixture @ along)[moving]", "pass"),
        ("no background in the cPCA", " - _covariance_times(background, block)", ""),
        ("covariance over n", "max(len(side.rows) - 1, 1)", "len(side.rows)"),
        ("no variance trend in F", "groups.mean[varies] if trend else None", "None"),
        ("900 genes a kind", "N_TOP_GENES = 1000", "N_TOP_GENES = 900"),
        ("graph not pruned", "PRUNE_BELOW = 1 / 15", "PRUNE_BELOW = 0"),
        ("24 voters", '"models": 25,', '"models": 24,'),
    ],
    "tests/core/test_space.py": [
        ("quantiles not squared", "(TOP * quantiles**2)", "(TOP * quantiles)"),
        (
            "no weight on normal cells' genes",
            "return np.sqrt(typical / (typical + survey",
            "return np.sqrt(typical / (typical + 0 * survey",
        ),
        ("tumors' own variation not shrunk", "PAIR_SHRINKAGE = 6.0, 1.5", "PAIR_SHRINKAGE = 0.0, 1.5"),
        ("pairs' differences not shrunk", "PAIR_SHRINKAGE = 6.0, 1.5", "PAIR_SHRINKAGE = 6.0, 0.0"),
        ("one regression for all tumors", "SHARPNESS = 10.0", "SHARPNESS = 0.0"),
        ("no normal cells in the offset", "survey.is_tumor[:, None, None] * normal", "0 * normal"),
    ],
    "tests/tl/test_any_cohort.py": [
        ("every study centred on itself", 'return np.einsum("sij,sj->si", gains, gaps), ', "return 0 * gaps, "),
        ("a side shares nothing", "-= _wide(survey)[broadest] *", "-= 0 *"),
        ("any study is broad", "BROAD = 3.0", "BROAD = 1.0001"),
        ("noise passes", "LEAST_COVARIATION = 0.1, 1.4", "LEAST_COVARIATION = 0.1, 0.0"),
        ("any model is good", "LEAST_SIMILARITY = 0.7, 0.32", "LEAST_SIMILARITY = 0.07, 0.032"),
        ("no error in a model", "MODEL_ERROR = 0.25", "MODEL_ERROR = 0.0"),
    ],
    "tests/plain/test_limma.py": [
        ("half the prior's weight", "2 * _inverse_trigamma(excess)", "_inverse_trigamma(excess)"),
    ],
    "tests/plain/test_edec.py": [
        ("markers from one end", "taken[candidates[:each_end]] = ", ""),
        ("one-sided marker test", "2 * stdtr(freedom,", "stdtr(freedom,"),
        ("betas above one", "unexplained.T, 1.0,", "unexplained.T, 2.0,"),
        ("early stop", "max_iter=max_iter, tol=1e-10", "max_iter=max_iter, tol=1e-3"),
        ("expression mixed on the log scale", "proportions.T @ linear(block)", "proportions.T @ block"),
    ],
    "tests/plain/test_ctdpathsim.py": [
        ("threefold change", "FOLD_CHANGE = 4", "FOLD_CHANGE = 3"),
        ("a model among its own others", "(counts / np.where(counts > 1, counts - 1, np.nan))", "1"),
        ("no floor on mean copy number", "LEAST_MEAN_RATIO = 0.5", "LEAST_MEAN_RATIO = 0"),
        ("Bonferroni for FDR", 'if correction == "bonferroni":', "if True:"),
        ("drivers ignored", "if drivers is None else expressed.isin(drivers)", ""),
        ("absent components count", "[:, :k] > 0", "[:, :k] >= 0"),
        ("modalities not scaled", "np.nan_to_num(_rescaled(scores))", "np.nan_to_num(scores)"),
        ("z-scores over n", "known.std(ddof=1)", "known.std()"),
        ("pathways of both samples", "(tumor_bits[t, 1, w] | model_bits", "(tumor_bits[t, 1, w] & model_bits"),
        ("absolute correlation", "scores[t, m] = total / count", "scores[t, m] = abs(total / count)"),
    ],
}


def locate(source, name, text):
    """Return the one file that holds the text."""
    places = [path for path in source.rglob("*.py") for _ in range(path.read_text("utf-8").count(text))]
    if len(places) != 1:
        sys.exit(f"{name}: {text!r} occurs {len(places)} times in the source, not once. Update the mutation.")
    return places[0]


def first_failure(source, tests):
    """Run a test file on the source. Return the first test that fails, or None."""
    environment = os.environ | {"PYTHONPATH": str(source), "ONCOALIGN_SHARED": str(source / "nowhere")}
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=line", "--color=no", "-p", "no:cacheprovider", tests]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode == 0:
        return None
    # A crash would show only that the mutated code does not run.
    failure = re.search(r"^FAILED \S+::(\w+)", done.stdout, re.MULTILINE)
    if failure and re.search(r"AssertionError|: assert ", done.stdout):
        return failure[1]
    sys.exit(f"{tests} broke off without a failed assertion:\n{done.stdout}{done.stderr}")


def main(words):
    with tempfile.TemporaryDirectory() as folder:
        clean, mutant = Path(folder, "clean"), Path(folder, "mutant")
        shutil.copytree(ROOT / "src", clean)
        chosen = [
            (tests, name, locate(clean, name, text), text, replacement)
            for tests, mutations in MUTATIONS.items()
            for name, text, replacement in mutations
            if not words or any(word in name or word in tests for word in words)
        ]
        if not chosen:
            sys.exit(f"No mutation's name or test file holds any of {words}.")
        for tests in dict.fromkeys(tests for tests, *_ in chosen):
            if failure := first_failure(clean, tests):
                sys.exit(f"{tests}::{failure} fails without a mutation.")
        missed = 0
        for tests, name, path, text, replacement in chosen:
            shutil.copytree(clean, mutant)
            (mutant / path.relative_to(clean)).write_text(path.read_text("utf-8").replace(text, replacement), "utf-8")
            failure = first_failure(mutant, tests)
            shutil.rmtree(mutant)
            missed += failure is None
            print(f"{name}: {f'caught by {Path(tests).name}::{failure}' if failure else 'MISSED'}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} mutations were caught.")
    return missed > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
