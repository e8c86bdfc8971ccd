"""The methods that need torch. Only jobs and `Classifier.label` import these modules."""
