"""The treatments of what spans hold: names, attributes, prompts and instructions."""
