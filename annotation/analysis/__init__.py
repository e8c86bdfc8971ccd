"""From counted answers to percentages and figures. Pure."""
