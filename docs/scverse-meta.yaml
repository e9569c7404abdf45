# For packages/oncoalign/meta.yaml in scverse/ecosystem-packages. Add project_home and documentation_home once they exist.
name: oncoalign
description: Finds the cell lines, xenografts and organoids that stand in best for patients' tumors, and says how sure it is.
license: BSD-3-Clause
language: Python
category: ecosystem
primary_category: bulk RNA-seq
tags: [data integration, multimodal, deconvolution, functional analysis, epigenomics, copy number variation]
