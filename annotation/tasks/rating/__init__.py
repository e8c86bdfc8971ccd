"""In a rating task, a subject gives each text a number: on a Likert scale, a slider, or as a magnitude."""
