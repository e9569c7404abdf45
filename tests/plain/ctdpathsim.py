"""CTDPathSim2.0's score (Bose et al.), after the deconvolution. Tables are samples by genes; expression is linear."""

import numpy as np
import pandas as pd
from scipy import stats


def calls(up, down):
    """Return the set of (sample, gene, direction)."""
    return {
        (mask.index[i], mask.columns[j], direction)
        for direction, mask in {"up": up, "down": down}.items()
        for i, j in np.argwhere(mask.to_numpy())
    }


def expression_calls(linear):
    ratios = linear.replace(0, 1e-11) / linear.median().replace(0, 1e-11)
    return calls(ratios >= 4, ratios <= 1 / 4)


def methylation_calls(betas):
    m_values = np.log(betas / (1 - betas))
    ratios = (m_values / m_values.median()).abs()
    return calls(ratios >= 4, ratios <= 1 / 4)


def model_copy_number_calls(ratios):
    from_others = ratios.apply(lambda own: own - ratios.drop(own.name).mean(), axis=1)
    from_others = from_others.loc[:, 2 ** ratios.mean() >= 0.5]
    return calls(from_others >= 1, from_others <= -1)


def tumor_copy_number_calls(ratios):
    return calls(ratios >= 1, ratios <= -1)


def genes_of(sample, calls):
    return {gene for own, gene, _ in calls if own == sample}


def enriched(genes, gene_sets, as_coded=False):
    """Return the corrected p values of the enriched sets, by the paper's test or else by its program's."""
    known = set().union(*gene_sets.values())
    sizes = np.array([len(members) for members in gene_sets.values()])
    overlaps = np.array([len(members & genes) for members in gene_sets.values()])
    if as_coded:
        corrected = len(gene_sets) * stats.hypergeom.sf(overlaps - 1, sizes.sum(), sizes, len(genes))
    else:
        p = stats.hypergeom.sf(overlaps - 1, len(known), sizes, len(genes & known))
        scaled = p * len(p) / stats.rankdata(p, "max")
        corrected = [scaled[p >= own].min() for own in p]
    return {name: value for name, value in zip(gene_sets, corrected, strict=True) if value <= 0.05}


def pathway_genes(sample, expression_calls, gene_sets, drivers, as_coded=False):
    names = enriched(genes_of(sample, expression_calls) & set(drivers), gene_sets, as_coded)
    return set().union(*(gene_sets[name] for name in names))


def sample_profiles(tumor, bulk, shares=None, profiles=None):
    """Return the tumor's share of each component, in the genes that it has, or without proportions its bulk values."""
    if shares is None or tumor not in shares.index:
        return bulk.loc[[tumor]].dropna(axis=1)
    return profiles.mul(shares.loc[tumor], axis=0).loc[:, bulk.loc[tumor].notna()]


def pair_scores(tumor_profiles, models, calls, in_pathways):
    """Return tumors by models. `tumor_profiles` and `in_pathways` map samples to their profiles and pathways' genes."""
    scores = pd.DataFrame(np.nan, list(tumor_profiles), models.index)
    differential = {sample: genes_of(sample, calls) for sample in (*scores.index, *scores.columns)}
    for t, profiles in tumor_profiles.items():
        for m, model in models.iterrows():
            measured = set(profiles.columns) & set(model.dropna().index)
            genes = sorted((differential[t] | differential[m]) & (in_pathways[t] | in_pathways[m]) & measured)
            varying = [row for row in profiles[genes].to_numpy() if len(set(row)) > 1]
            if len(genes) >= 3 and varying and model[genes].nunique() > 1:
                other = stats.rankdata(model[genes])
                scores.loc[t, m] = np.mean([np.corrcoef(stats.rankdata(row), other)[0, 1] for row in varying])
    return scores


def combined(modalities):
    """Return the mean of the modalities that a pair has, each scaled from 0 to 1, and its z-score."""
    scaled = np.ma.masked_invalid([(x - np.nanmin(x)) / (np.nanmax(x) - np.nanmin(x)) for x in modalities])
    mean = scaled.mean(axis=0).filled(np.nan)
    return mean, (mean - np.nanmean(mean)) / np.nanstd(mean, ddof=1)
