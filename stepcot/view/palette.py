"""Colours. On a card they mark the kind of a step, never its quality."""

KIND_COLOURS = {
    "perception": "#3498db",
    "localization": "#2ecc71",
    "comparison": "#e74c3c",
    "counting": "#f39c12",
    "verification": "#9b59b6",
    "calculation": "#d6479e",
    "inference": "#a1785c",
    "answer": "#27ae60",
}
SERIES_COLOURS = tuple(
    KIND_COLOURS[kind]
    for kind in (
        *("perception", "counting", "answer", "verification"),
        *("comparison", "inference", "calculation", "localization"),
    )
)
INK, MUTED = "#2c3e50", "#555e68"  # For images, whose page is white.
FAINT = "rgba(125, 135, 148, 0.25)"
NEUTRAL = "#7d8794"  # Reads on a light page and on a dark one.
