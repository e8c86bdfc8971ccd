"""In a classification task, a subject says of one text whether a machine wrote it."""
