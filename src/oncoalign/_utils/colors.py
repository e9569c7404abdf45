"""The colours of labels, which the plots and the report share."""

#: Ordered so that the first few differ most.
COLORS = (
    *("#2a6fb0", "#e8832a", "#2f9e5b", "#d23c4b", "#8a5cc2", "#19b3c4", "#e377b8", "#8c5a3c", "#b5b82e", "#3a4c9c"),
    *("#f2c230", "#0f6b5c", "#8e1f4f", "#7fb2f0", "#f59a8a", "#7ed08a", "#4f2a85", "#c9a26b", "#c92fb5", "#5b6b1e"),
    *("#b9a2e8", "#a63a0c", "#5f8a9c", "#66e0cf", "#55473f", "#5560f0", "#a8718a", "#79c410", "#ff5c1f", "#9a7d0a"),
    *("#f7b8d9", "#0a4a2a", "#ff3f8e", "#9db89a", "#00546e", "#5c0f12", "#b455ff", "#ffc78a", "#00a2ff", "#3d3d5c"),
)
