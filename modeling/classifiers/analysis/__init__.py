"""The statistics, tables and figures that are made from the classifiers' scores."""
