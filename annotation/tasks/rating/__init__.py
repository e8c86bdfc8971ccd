"""Give each text a number: on a Likert scale, a slider, or by magnitude estimation."""
