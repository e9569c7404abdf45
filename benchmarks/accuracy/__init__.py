"""How right the answers are on the real cohorts. The scores come from outside the package."""
